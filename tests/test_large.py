"""The faiss path, on 3,000 pictures mixed from the samples' bags."""

import shutil

import numpy as np
import pytest

from benchmarks import large
from cbir import Collection
from cbir.images import PictureId
from cbir.ranking import corpus, keeper
from cbir.ranking.corpus import IndexedCorpus
from cbir.storage import vectors
from cbir.storage.database import Database


@pytest.fixture(scope="module", autouse=True)
def low_limit():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "EXACT_LIMIT", 500)
        yield


@pytest.fixture(scope="module")
def built(indexed_samples, tmp_path_factory, low_limit):
    real = Collection.open(indexed_samples)
    db = Database(tmp_path_factory.mktemp("mixed"), real.preset)
    large.fill(db, real, 3000)
    keeper.update_index(db)
    db.close()
    return db.directory


@pytest.fixture
def mixed(built, tmp_path):
    with Collection.open(shutil.copytree(built, tmp_path / "mixed")) as opened:
        yield opened


def search_from(collection, picture):
    return collection.search(
        PictureId(collection.db.value("SELECT digest FROM pictures WHERE id = ?", picture))
    )


@pytest.mark.parametrize("within", [None, large.ROOT])
def test_the_shortlist_holds_the_exact_top(mixed, within, monkeypatch):
    monkeypatch.setattr("cbir.ranking.corpus._SPARE", 50)
    assert isinstance(mixed.corpus(within), IndexedCorpus)
    found = []
    for picture in range(1, 9):
        search = search_from(mixed, picture)
        for i, question in enumerate(search.questions(8)):
            search.mark(PictureId(question.picture), relevant=i < 3)
        concept, ids = search._model().scorer, mixed.corpus(within).ids
        scores = mixed.corpus(within).scores(concept, ids)
        ranking = mixed.corpus(within).rank(concept, 20)
        assert len(ranking.ids) < len(ids)
        np.testing.assert_allclose(ranking.scores, scores[np.searchsorted(ids, ranking.ids)], atol=1e-4)
        found.append(np.isin(ids[np.argsort(-scores)[:20]], ranking.ids[:20]).mean())
    assert np.mean(found) >= 0.98


def test_a_narrow_scope_is_scanned_exactly(mixed):
    search, folder = search_from(mixed, 1), f"{large.ROOT}/3/"
    exact = [hit.path for hit in search.results(3000) if hit.path.startswith(folder)]
    assert isinstance(mixed.corpus(folder), corpus.SmallCorpus)
    assert [hit.path for hit in search.results(20, folder)] == exact[:20]


def test_any_number_of_results_can_be_asked_for(mixed):
    search = search_from(mixed, 1)
    assert [len(search.results(n)) for n in (5, 700, 5000)] == [5, 700, 3000]


def test_pictures_that_have_gone_leave_the_results_full(mixed):
    search = search_from(mixed, 1)
    gone = [hit.path for hit in search.results(1500)]
    with mixed.db.transaction():
        mixed.db.for_each("UPDATE files SET present = 0 WHERE path = ?", [(path.encode(),) for path in gone])
        mixed.db.touch()
    left = [hit.path for hit in search.results(200)]
    assert len(left) == 200 and not set(left) & set(gone)


@pytest.mark.parametrize("harm", ["remove", "truncate", "flip"])
def test_a_harmed_index_is_made_again(mixed, harm):
    path, search = mixed.db.directory / vectors.RegionIndex.FILE_NAME, search_from(mixed, 1)
    before, data = search.results(20), bytearray(path.read_bytes())
    data[len(data) * 3 // 4] ^= 1
    path.unlink() if harm == "remove" else path.write_bytes(data[:1000] if harm == "truncate" else data)
    assert vectors.RegionIndex.load(mixed.db) is None
    with Collection.open(mixed.db.directory) as reopened:
        assert reopened.open_search(search.id).results(20) == before
    assert vectors.RegionIndex.load(mixed.db).last == 3000


def test_an_index_outlives_a_deletion_but_not_a_restored_backup(mixed):
    mixed.db.rows("DELETE FROM files WHERE picture > 2000")
    mixed.db.rows("DELETE FROM pictures WHERE id > 2000")
    assert vectors.RegionIndex.load(mixed.db).last == 3000
    mixed.db.rows("UPDATE sqlite_sequence SET seq = 2000 WHERE name = 'pictures'")
    assert vectors.RegionIndex.load(mixed.db) is None
    mixed.db.rows("INSERT INTO pictures VALUES (3000, 'another', 1, 1, x'')")
    assert vectors.RegionIndex.load(mixed.db) is None
