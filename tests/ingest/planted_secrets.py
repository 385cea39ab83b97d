"""Made-up secrets, put together at run time so that no literal here looks like a key."""

import random
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def planted():
    """For each kind, a text that holds a secret, and the secret."""
    chance = random.Random(7)

    def noise(length, alphabet=ALNUM):
        return "".join(chance.choices(alphabet, k=length))

    keys = {
        "wheelspin": "wsp_" + noise(43),
        "anthropic": "sk-ant-" + "api03-" + noise(93),
        "openai": "sk-" + "proj-" + noise(100),
        "langfuse": "sk-" + "lf-" + "-".join(noise(n, HEX) for n in (8, 4, 4, 4, 12)),
        "aws key id": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
        "github": "ghp_" + noise(36),
        "github fine-grained": "github_pat_" + noise(22) + "_" + noise(59),
        "gitlab": "glpat-" + noise(20),
        "google": "AIza" + noise(35),
        "google oauth": "ya29." + noise(80),
        "slack": "xoxb-" + noise(12, string.digits) + "-" + noise(24),
        "stripe": "sk_" + "live_" + noise(24),
        "sendgrid": "SG." + noise(22) + "." + noise(43),
        "twilio": "SK" + noise(32, HEX),
        "npm": "npm_" + noise(36),
        "pypi": "pypi-" + "AgE" + noise(70),
        "hugging face": "hf_" + noise(34, string.ascii_letters),
        "groq": "gsk_" + noise(52),
        "docker hub": "dckr_pat_" + noise(27),
        "digitalocean": "dop_v1_" + noise(64, HEX),
        "vault": "hvs." + noise(90),
        "telegram": noise(10, string.digits) + ":AA" + noise(33),
        "airtable": "pat" + noise(14) + "." + noise(64, HEX),
        "azure client": noise(3) + "8Q~" + noise(34),
        "discord": "MT" + noise(24) + ".G" + noise(5) + "." + noise(38),
        "fly": "fm2_" + noise(100),
        "mailchimp": noise(32, HEX) + "-us" + "12",
        "openshift": "sha256~" + noise(43),
        "planetscale": "pscale_" + "pw_" + noise(43),
        "terraform": noise(14) + ".atlas" + "v1." + noise(67),
        "jwt": ".".join(["eyJ" + noise(30), "eyJ" + noise(60), noise(43)]),
    }
    pem = "-----{} RSA PRIVATE" + " KEY-----"
    settings = {
        "private key": (f"{pem.format('BEGIN')}\n{noise(64)}\n@@\n{noise(6)}==\n{pem.format('END')}", 64),
        "numbered private key": (f"  1→{pem.format('BEGIN')}\n  2→{noise(64)}\n  3→@@", 64),
        "escaped private key": (f'{{"pem": "{pem.format("BEGIN")}\\n{noise(64)}\\n@@\\n"}}', 64),
        "aws secret": ("aws_secret_access_key = @@", 40),
        "azure": ("AccountName=shop;AccountKey=@@==;EndpointSuffix=example.net", 86),
        "url password": ("postgres://shop:@@@db.example.com:5432/shop", 14),
        "url parameter": ("https://example.com/v1?api_key=@@&page=2", 24),
        "signed url": ("https://example.com/blob?sv=1&sig=@@", 40),
        "slack webhook": ("https://hooks.slack.com/services/T01/B02/@@", 24),
        "bearer": ('curl -H "Authorization: Bearer @@" https://example.com', 32),
        "basic": ("authorization: Basic @@==", 22),
        "key header": ("X-Api-Key: @@", 32),
        "cookie": ("Cookie: theme=dark; sessionid=@@", 32),
        "environment": ("export DB_PASSWORD=@@", 12),
        "environment key": ("MAPS_KEY=@@\r\n", 32),
        "json": ('{"client_secret": "@@"}', 30),
        "json in a string": ('"{\\"password\\": \\"@@\\"}"', 12),
        "yaml": ("db:\n  password: @@\n", 12),
        "code": ("api_key: str = '@@'", 32),
        "xml": ("<password>@@</password>", 12),
        "npmrc": ("//example.com/:_authToken=@@", 36),
        "netrc": ("machine example.com login ann password @@", 12),
        "password flag": ("deploy --password @@ --yes", 12),
        "mysql": ("mysql -u root -p@@ shop", 12),
        "sshpass": ("sshpass -p '@@' ssh example.com", 12),
        "curl user": ("curl -s -u ann:@@ https://example.com", 12),
        "sql": ("CREATE USER ann WITH PASSWORD '@@';", 12),
    }
    found = {kind: (f"it printed {key} and stopped", key) for kind, key in keys.items()}
    for kind, (text, length) in settings.items():
        secret = noise(length - 2) + "7q"
        found[kind] = (text.replace("@@", secret, 1), secret)
    return found
