"""Puts the Flask application together."""

import mimetypes
from importlib.metadata import version

from apiflask import APIFlask
from flask import Response

from server import errors, guards, limits
from server.api import (
    archive,
    browse,
    duplicates,
    label_files,
    label_imports,
    label_review,
    labels,
    marks,
    matches,
    pictures,
    searches,
    status,
)
from server.site import Site

# Browsers refuse a module of any other type, and some Windows registries call .js plain text.
mimetypes.add_type("text/javascript", ".js")


def create_app(site: Site, access: guards.Access) -> APIFlask:
    # The documentation pages are off because they load from a CDN.
    app = APIFlask(__name__, title="cbir", version=version("cbir"), docs_path=None)
    app.config.update(OPENAPI_VERSION="3.1.0", SERVERS=[{"url": "./"}])
    app.extensions["cbir"] = site
    for part in (errors, limits):
        part.install(app)
    guards.install(app, access)
    modules = status, browse, pictures, archive, duplicates, searches, marks, matches
    for module in (*modules, labels, label_review, label_files, label_imports):
        app.register_blueprint(module.blueprint)

    @app.get("/")
    @app.doc(hide=True)
    def page() -> Response:
        return app.send_static_file("index.html")

    return app
