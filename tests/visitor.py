"""A person at a running portal, without a browser."""

import re

import httpx2


class Visitor(httpx2.Client):
    def __init__(self, address, **options):
        super().__init__(base_url=address, headers={"Origin": address}, trust_env=False, timeout=60, **options)

    def submit(self, path, **fields):
        self.get(path)
        response = self.post(path, data={"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields})
        assert response.status_code == 302, response.text
        return response.headers["Location"]

    def sign_in(self, username, password):
        self.submit("/accounts/login/", username=username, password=password)
        return self

    def ask(self, question):
        """The address of the walk, which goes on in the background."""
        return f"/walks/{self.submit('/', question=question).partition('#w')[2]}/"

    def answer(self, walk):
        """The walk's part of the page, once it has ended."""
        assert "event: ended" in self.get(f"{walk}events/").text
        return self.get(walk).text


def sign_ins(demo):
    """The address and the passwords that a demo printed."""
    demo.wait_for("Press Ctrl-C")
    return re.search(r"http://[\d.:]+", demo.output)[0], dict(
        re.findall(r"username: (\S+) +password: (\S+)", demo.output)
    )
