"""Uses the admin as a browser would: opens a page, fills in its form and presses a button."""

import re
from urllib.parse import urldefrag, urljoin

from django.db import connection, reset_queries
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, reverse
from lxml import html

from knowledge.parsing import formats


def url(name, *args, **query):
    return reverse(f"admin:{name}", args=args, query=query)


def routes(patterns, prefix="/admin/"):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


class Desk:
    def __init__(self, user):
        self.client = Client()
        self.client.force_login(user)

    def open(self, name, *args, **query):
        return self.get(url(name, *args, **query))

    def get(self, address):
        reset_queries()
        with CaptureQueriesContext(connection) as queries:
            page = Page(self, self.client.get(address, follow=True), address)
        page.queries = len(queries)
        return page

    def post(self, address, data=None):
        return Page(self, self.client.post(address, data or {}, follow=True), address)

    def act(self, action, *documents, **more):
        """Tick documents in the list, and run an action on them."""
        ticked = [document.pk for document in documents]
        return self.open("knowledge_document_changelist").press("Go", action=action, _selected_action=ticked, **more)

    def crawl(self):
        """Every admin page that links lead to."""
        pages, waiting = {}, [url("index")]
        while waiting:
            if (address := waiting.pop()) not in pages:
                page = pages[address] = self.get(address)
                links = {urldefrag(urljoin(address, link)).url for link in page.tree.xpath("//a/@href")}
                waiting += sorted(link for link in links if link.startswith("/admin/"))
        return pages


class Page:
    def __init__(self, desk, response, address):
        self.desk, self.response, self.status = desk, response, response.status_code
        self.address = response.redirect_chain[-1][0] if response.redirect_chain else address
        is_word = response.streaming and "/word/" in address
        if is_word or not response.streaming:
            text = formats.read("a.docx", response.getvalue())[0].text if is_word else response.text
            self.html = re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", text)
            self.tree = html.fromstring(self.html or "<p></p>")
            for cell in self.tree.xpath("//th | //td"):
                cell.tail = " "
            self.text = " ".join(self.tree.xpath("string(//main)").split())

    def __contains__(self, words):
        return words in self.text

    def __repr__(self):
        return f"{self.status} {self.address}: {self.text}"

    def all(self, path):
        return [" ".join(element.text_content().split()) for element in self.tree.xpath(path)]

    def value(self, name):
        return self.tree.xpath("//main//*[@name=$name]", name=name)[0].value

    def press(self, label, **typed):
        [button] = self.tree.xpath("//main//button[normalize-space()=$it] | //main//input[@value=$it]", it=label)
        form = next(button.iterancestors("form"))
        data = {}
        for name, value in form.form_values():
            data.setdefault(name, []).append(value or "")
        data |= {button.get("name"): button.get("value", "")} if button.get("name") else {}
        data = {name: value for name, value in (data | typed).items() if value is not False}
        address = urldefrag(urljoin(self.address, form.get("action", ""))).url
        send = self.desk.client.get if form.method == "GET" else self.desk.client.post
        return Page(self.desk, send(address, data, follow=True, headers={"Referer": self.address}), address)
