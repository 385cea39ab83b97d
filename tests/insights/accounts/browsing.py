"""Django's client used as a browser is: forms are sent as their page has them, and CSRF is checked."""

import copy
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin

from django.test import Client

SITE = "http://testserver"


class _Forms(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.forms, self.select = [], None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            self.forms.append((given.get("action", ""), {}))
        elif tag == "select":
            self.select = given["name"]
        elif tag == "option" and "selected" in given:
            self.forms[-1][1][self.select] = given["value"]
        elif tag == "input" and "name" in given:
            ticked = "on" if "checked" in given else None
            self.forms[-1][1][given["name"]] = (
                ticked if given.get("type") == "checkbox" else given.get("value", "")
            )


class Browser(Client):
    def __init__(self, user=None):
        super().__init__(enforce_csrf_checks=True, headers={"Accept": "text/html"})
        if user:
            self.force_login(user)

    def form(self, page, field="csrfmiddlewaretoken", action=None):
        """Open a page, and give a function that sends its form. A field set to None is left out."""
        forms = [(urljoin(page, to), fields) for to, fields in _Forms(self.get(page).text).forms]
        address, fields = next(form for form in forms if field in form[1] and action in (None, form[0]))

        def send(by=self, follow=True, **edits):
            body = urlencode({name: value for name, value in (fields | edits).items() if value is not None})
            kind, headers = "application/x-www-form-urlencoded", {"Referer": SITE + page}
            return by.post(address, body, content_type=kind, headers=headers, follow=follow)

        return send

    def twin(self):
        """Copy this browser, to send a request whose answer and cookies it never gets."""
        twin = Browser()
        twin.cookies = copy.deepcopy(self.cookies)
        return twin


def address(response):
    query = response.request["QUERY_STRING"]
    return response.request["PATH_INFO"] + (query and f"?{query}")
