"""Keys that say by their form what they are, wherever they stand."""

from collections.abc import Iterable, Iterator

from ingest.redact.looks import has_random_piece, is_literal
from ingest.redact.patterns import Rule, Span, lazy

# The start of a word, also in an encoded address.
_START = r"(?:\b|%[23][0-9A-D])"
_ANY = r"[\w-]"
_ALNUM = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/=]"
# No word is this long.
_UNBROKEN = lazy(rf"{_ALNUM}{{20}}")

# For each vendor, how its keys start and how they go on. A part that is followed by another has a limit, or
# RE2 could read far ahead again for each match.
_KEYS = {
    "Wheelspin": ("wsp_", rf"{_ANY}{{20,}}"),
    "Anthropic, OpenAI, OpenRouter, Langfuse": ("sk-", rf"{_ANY}{{20,}}"),
    "AWS": ("AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b"),
    "Bedrock": ("ABSK", rf"{_BASE64}{{40,}}"),
    "GitHub": ("gh[pousr]_|github_pat_", r"\w{30,}"),
    "GitLab": ("gl(?:pat|dt|rt|ptt|cbt|ft|imt|oas|soat|agent|ffct)-", rf"[\w.-]{{19,}}{_ANY}"),
    "Google": ("AIza|GOCSPX-|1//0", rf"{_ANY}{{20,}}"),
    "Google's access tokens": (r"ya29\.", r"[\w.-]{30,}"),
    "Slack": ("xox[abeoprs]-|xapp-", rf"{_ANY}{{16,}}"),
    "Stripe, Clerk": ("[sr]k_(?:live|test|prod)_", rf"{_ALNUM}{{16,}}"),
    "Stripe's webhooks": ("whsec_", rf"{_BASE64}{{24,}}"),
    "SendGrid": (r"SG\.", rf"{_ANY}{{16,32}}\.{_ANY}{{16,}}"),
    "Twilio, Mailgun": ("SK[0-9a-f]{4}|key-[0-9a-f]{4}", r"[0-9a-f]{28}\b"),
    "npm, Hugging Face, Groq, Replicate, Notion, Prefect, Netlify and others": (
        f"(?:npm|hf|gsk|r8|sbp|ntn|secret|pnu|rdme|nfp)_{_ALNUM}{{12}}",
        rf"{_ALNUM}{{18,}}",
    ),
    "xAI, Perplexity, Tavily, NVIDIA, PyPI": ("(?:xai|pplx|tvly|nvapi)-|pypi-AgE", rf"{_ANY}{{30,}}"),
    "Docker, Linear, Supabase, LangSmith": (
        "(?:dckr_pat|lin_api|sb_secret|lsv2_(?:pt|sk))_",
        rf"{_ANY}{{20,}}",
    ),
    "DigitalOcean, Shopify, Databricks": (
        "(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dapi)[0-9a-f]",
        "[0-9a-f]{31,}",
    ),
    "Vault, Doppler": (r"(?:hv[sb]|dp\.(?:pt|st|sa))\.", rf"{_ANY}{{24,}}"),
    "Grafana, Sentry, Atlassian, Postman": ("glsa_|glc_|sntry[su]_|ATATT3|PMAK-", r"[\w+/=-]{30,}"),
    "1Password, Fly.io": ("ops_eyJ|(?:fo1|fm1[ar]|fm2)_", r"[\w+/=-]{30,}"),
    "1Password's secret keys, age": ("A3-[A-Z0-9]{6}-|AGE-SECRET-KEY-1", "[A-Z0-9-]{29,}"),
    "Alibaba": ("LTAI", rf"{_ALNUM}{{20}}\b"),
    "Artifactory, EasyPost, Facebook": ("AKCp|cmVmdGtu|EZ[AT]K|EAA[MC]", rf"{_ALNUM}{{40,}}"),
    "Brevo, Pulumi, RubyGems": ("xkeysib-|pul-|rubygems_", rf"[0-9a-f]{{32}}{_ANY}*"),
    "Dynatrace": (r"dt0[cs]\d\d\.", r"\w{24}\.\w{32,}"),
    "New Relic, Square": ("(?:NR(?:AK|II)|sq0(?:atp|csp))-", rf"{_ANY}{{22,}}"),
    "PlanetScale, Figma, Tailscale, OpenShift": (
        "pscale_(?:tkn|pw|oauth)_|figd_|tskey-|sha256~",
        rf"{_ANY}{{30,}}",
    ),
    "a private key's file in base64": (
        "LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI)|b3BlbnNzaC1rZXktdjE",
        rf"{_BASE64}{{20,}}",
    ),
}
# Keys with no fixed start: a part that each has, and the whole.
_OTHER_KEYS = {
    "Airtable": (rf"pat{_ALNUM}{{14}}\.", rf"pat{_ALNUM}{{14}}\.[0-9a-f]{{32,}}"),
    "Azure": (r"\dQ~", r"[\w~.]{3}\dQ~[\w~.-]{31,}"),
    "Discord": (r"\.[GXY][\w-]{5}\.", rf"[MNO]{_ALNUM}{{23,25}}\.{_ANY}{{6}}\.{_ANY}{{27,}}"),
    "Mailchimp": (r"-us\d", r"[0-9a-f]{32}-us\d\d?\b"),
    "Telegram": (r"\d:AA", rf"(?:bot)?\d{{8,10}}:AA{_ANY}{{30,}}"),
    "Terraform": (r"\.atlasv1\.", rf"{_ALNUM}{{14}}\.atlasv1\.{_ANY}{{40,}}"),
}


def _key(text: str, start: int, end: int) -> Iterator[Span]:
    key = text[start:end]
    if is_literal(key) and (_UNBROKEN.search(key) or has_random_piece(key, 8)):
        yield start, end


def _rule(keys: Iterable[str], cue: str) -> Rule:
    return Rule(rf"{_START}({'|'.join(keys)})", _key, cue)


RULES = [
    _rule(
        (f"(?:{start}){rest}" for start, rest in _KEYS.values()),
        rf"(?:{_START}|\\[nrt]|\\u\w{{4}})(?:{'|'.join(start for start, _ in _KEYS.values())})",
    ),
    _rule((key for _, key in _OTHER_KEYS.values()), "|".join(part for part, _ in _OTHER_KEYS.values())),
    _rule([rf"eyJ{_ANY}{{8,}}\.{_ANY}{{8,}}\.{_ANY}*"], "eyJ[a-z0-9]"),  # JWT
]
