"""Runs the application under waitress, from taking the port to stopping."""

import errno
import ipaddress
import logging
import secrets
import signal
import socket
from collections.abc import Iterable
from urllib.parse import urlencode

import click
import waitress

from cbir.core.errors import CbirError, InvalidInput
from server import limits
from server.app import create_app
from server.background import Job
from server.connections import MAX_CONNECTIONS, THREADS, Channel, LendingThreads
from server.guards import Access
from server.site import Site

_UNSENT_BYTES = 4 << 20


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CbirError(f"Port {port} is in use; choose another with --port.") from error
        reason = (error.strerror or "").partition(" (while")[0]
        raise CbirError(f"Cannot listen on {host}, port {port}: {reason}.") from error


def access_for(listener: socket.socket, host: str, token: str | None, names: Iterable[str]) -> Access:
    """Off loopback there is always a token."""
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise InvalidInput("A token is ASCII letters, digits and punctuation, without spaces.")
    public = not ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    known = [*names, host, socket.gethostname()] if public else names
    token = token or (secrets.token_urlsafe(24) if public else None)
    return Access(token, frozenset(name.lower() for name in known), any_address=public)


def run(listener: socket.socket, access: Access, url_prefix: str, job: Job) -> None:
    """Returns after Ctrl-C or SIGTERM. Raises if there is no model and nothing to search without one."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A page of thumbnails always queues for a moment.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    site = Site(job.open(), job)
    app = LendingThreads(create_app(site, access))
    server = waitress.create_server(
        app,
        sockets=[listener],
        threads=THREADS,
        connection_limit=2 * MAX_CONNECTIONS,
        asyncore_use_poll=True,
        outbuf_high_watermark=_UNSENT_BYTES,
        url_prefix=url_prefix,
        max_request_body_size=limits.MAX_BODY,
        ident="cbir",
    )
    server.channel_class, app.set_thread_count = Channel, server.task_dispatcher.set_thread_count
    with site.indexing:
        site.warm()
        click.echo(f"Serving on {_url(listener, server.adj.url_prefix, access.token)} (Ctrl-C stops)")
        server.run()
    if site.indexing.fatal:
        raise site.indexing.fatal


def _url(listener: socket.socket, prefix: str, token: str | None) -> str:
    address, port = listener.getsockname()[:2]
    host = f"[{address}]" if ":" in address else address
    if ipaddress.ip_address(address).is_unspecified:
        host = "[::1]" if ":" in address else "127.0.0.1"
    return f"http://{host}:{port}{prefix}/" + (f"?{urlencode({'token': token})}" if token else "")
