import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cbir import Collection
from indexer import index_folders
from server.app import create_app
from server.background import Job
from server.guards import Access
from server.site import Site
from tests.programs import program
from tests.server import awkward
from tests.server.running import Server


@pytest.fixture
def client_for():
    def make(collection, access=None):
        return create_app(Site(collection, Job()), access or Access()).test_client()

    return make


@pytest.fixture
def client(client_for, collection):
    return client_for(collection)


@pytest.fixture(scope="session")
def awkward_folder(tmp_path_factory, samples):
    return awkward.make(tmp_path_factory.mktemp("awkward"), samples)


@pytest.fixture(scope="session")
def indexed_awkward(tmp_path_factory, awkward_folder):
    directory = tmp_path_factory.mktemp("indexed") / "collection"
    index_folders([awkward_folder], directory, preset="classic", workers=1)
    return directory


@pytest.fixture
def odd_client(client_for, indexed_awkward, tmp_path):
    with Collection.open(shutil.copytree(indexed_awkward, tmp_path / "odd")) as opened:
        yield client_for(opened)


@pytest.fixture(scope="module")
def server(indexed_samples, tmp_path_factory):
    """The samples, served to a whole module's tests."""
    directory = shutil.copytree(indexed_samples, tmp_path_factory.mktemp("served") / "collection")
    with Server("--collection", directory) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def new_page(browser):
    """Makes pages. A script error, an alert or a breach of the content policy in one fails the test."""
    contexts, faults = [], []

    def make(**options):
        contexts.append(
            context := browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        )
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def phone(new_page):
    return new_page(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)


@pytest.fixture
def page(new_page):
    return new_page()
