"""Two repositories with one name, and folders that look like git checkouts."""

PAYMENTS = "git@github.com:payments/backend.git"
SEARCH = "https://gitlab.com/search/backend"


def checkout(folder, **remotes):
    (folder / ".git").mkdir(parents=True)
    sections = [f'[remote "{key}"]\r\n\turl = {url}\r\n' for key, url in remotes.items()]
    (folder / ".git" / "config").write_text("[core]\r\n\tbare = false\r\n" + "".join(sections))
    return folder
