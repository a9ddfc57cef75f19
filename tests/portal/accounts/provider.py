"""An OpenID provider on loopback: discovery, keys, and the code flow with PKCE."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT_ID, CLIENT_SECRET = "tadoru", "client-secret"
KEY = RSAKey.generate_key(2048, {"kid": "one"})


class Provider(HTTPServer):
    """Signs in whoever `claims` describes. They override the standard claims, and None leaves one out."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = self.issuer = f"http://127.0.0.1:{self.server_port}/tenant"
        self.claims, self.key, self.codes = {}, KEY, {}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url, provider = urlsplit(self.path), self.server
        if url.path == "/tenant/authorize":
            code, asked = secrets.token_hex(), dict(parse_qsl(url.query))
            provider.codes[code] = asked
            self._send(
                302, {}, location=f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            )
        elif url.path == "/tenant/keys":
            self._send(200, KeySet([KEY]).as_dict(private=False))
        else:
            endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self._send(200, {"issuer": provider.issuer, **{k: f"{provider.url}/{v}" for k, v in endpoints.items()}})

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        asked = provider.codes.pop(form.get("code"), {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        client = base64.b64decode(self.headers["authorization"].removeprefix("Basic ")).decode()
        expected = (asked.get("code_challenge"), asked.get("redirect_uri"), f"{CLIENT_ID}:{CLIENT_SECRET}")
        if (challenge.decode(), form["redirect_uri"], client) != expected:
            return self._send(400, {"error": "invalid_grant"})
        now = int(time.time())
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 60, "nonce": asked.get("nonce")}
        claims = {name: value for name, value in (claims | provider.claims).items() if value is not None}
        id_token = jwt.encode({"alg": "RS256", "kid": "one"}, claims, provider.key)
        return self._send(200, {"access_token": "access", "token_type": "Bearer", "id_token": id_token})

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
