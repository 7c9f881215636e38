"""Who may use the server, and what a browser may do with its answers."""

import hashlib
import hmac
import ipaddress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from apiflask import APIFlask, abort
from flask import Response, redirect, render_template, request
from werkzeug import Response as BaseResponse

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PUBLIC = {"static", "status.health"}
_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Access:
    """`names` are host names besides localhost. `any_address` admits every IP address as the Host."""

    token: str | None = None
    names: frozenset[str] = frozenset()
    any_address: bool = False

    def admits(self, host: str) -> bool:
        try:
            return ipaddress.ip_address(host).is_loopback or self.any_address
        except ValueError:
            return host == "localhost" or host in self.names


def install(app: APIFlask, access: Access) -> None:
    @app.before_request
    def guard() -> Any:
        _check_host(access)
        if request.script_root and not request.environ["PATH_INFO"]:
            return _to_the_folder()
        if request.method not in ("GET", "HEAD", "OPTIONS") and _is_cross_site(access):
            abort(403, "Another site may not change anything here.")
        return _check_token(access.token) if access.token and request.endpoint not in _PUBLIC else None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    if access.token:
        app.security_schemes = {"token": {"type": "http", "scheme": "bearer"}}
        app.spec_processor(_requiring_token)


def _to_the_folder() -> BaseResponse:
    """The page's addresses are relative, so its own must end in a slash."""
    query = request.query_string.decode("latin-1")
    return redirect(f"./{quote(request.script_root.rpartition('/')[2])}/{query and '?'}{query}", 308)


def _requiring_token(spec: Any) -> dict[str, Any]:
    return {**spec, "security": [{"token": []}]}


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _check_host(access: Access) -> None:
    """A foreign name that resolves to this machine would let that name's pages read the answers."""
    if not access.admits(_host_name(f"//{request.headers.get('Host', '')}")):
        abort(403, "This server does not answer to that host name; start it with --allow-host NAME.")


def _is_cross_site(access: Access) -> bool:
    """Browsers send Sec-Fetch-Site to https and localhost, and Origin everywhere. Programs send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if not (origin := request.origin):
        return False
    host = request.headers["Host"]
    # A proxy that rewrites Host leaves the public name only in Origin.
    proxied = _host_name(origin) in access.names and _host_name(origin) != _host_name(f"//{host}")
    return not (proxied or origin.partition("://")[2] == host)


def _check_token(token: str) -> BaseResponse | None:
    # Cookies ignore ports, so two servers on one machine need two names.
    secret = hashlib.sha256(token.encode()).hexdigest()
    cookie = f"cbir-{hashlib.sha256(secret.encode()).hexdigest()[:8]}"
    on_page = request.endpoint == "page"
    if on_page and _same(request.args.get("token", "").strip(), token):
        # With no path the cookie belongs to the page's own folder, wherever a proxy has put that.
        response = redirect("./", 303)
        response.set_cookie(cookie, secret, max_age=_YEAR, path=None, httponly=True, samesite="Lax")
        return response
    bearer = request.headers.get("Authorization", "").partition(" ")[2]
    if _same(bearer, token) or _same(request.cookies.get(cookie, ""), secret):
        return None
    challenge = {"WWW-Authenticate": "Bearer"}
    if not on_page:
        abort(401, "This server needs its token: send `Authorization: Bearer TOKEN`.", headers=challenge)
    return Response(render_template("sign-in.html", wrong="token" in request.args), 401, challenge)


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(), wanted.encode())
