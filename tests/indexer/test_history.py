"""Whatever happens to a folder, and however runs are interrupted, the end is that of a fresh index."""

import itertools
import os
import shutil
import threading

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from indexer import pipeline, progress, scan
from indexer.remove import remove_folders
from tests.indexer.helpers import assert_sound, contents, picture, put, query, results

FOLDERS = st.sampled_from(["", "a", "a/b", "a-b", "c"])
NAMES = st.builds(os.path.join, FOLDERS, st.sampled_from(["x.png", "y.bmp", "z.JPG", "plain", "a.txt"]))
CONTENTS = st.one_of(
    st.builds(picture, st.integers(1, 8), st.just("BMP")),
    st.builds(picture, st.integers(1, 8), st.just("PNG"), st.sampled_from([None, "one", "two"])),
    st.sampled_from([b"", b"words", picture(1)[:50]]),
)
CHOICE = st.integers(0, 99)


class History(RuleBasedStateMachine):
    def __init__(self, home, index):
        super().__init__()
        self.home, self.photos, self.store = home, home / "photos", home / "store"
        self.index = lambda store, **options: index(folders=[self.photos], collection=store, **options)
        self.anchor = put(self.photos / "anchor.png", 0)
        self.index(self.store)

    def files(self):
        return sorted(path for path in self.photos.rglob("*") if path.is_file() and path != self.anchor)

    def pick(self, choice):
        return self.files()[choice % len(self.files())]

    @rule(added=st.dictionaries(NAMES, CONTENTS, min_size=1, max_size=4))
    def add(self, added):
        for name, content in added.items():
            put(self.photos / name, content)

    @precondition(files)
    @rule(choice=CHOICE, content=CONTENTS)
    def edit_keeping_the_date(self, choice, content):
        status = (path := self.pick(choice)).stat()
        os.utime(put(path, content), ns=(status.st_atime_ns, status.st_mtime_ns))

    @precondition(files)
    @rule(choice=CHOICE, name=NAMES, copy=st.booleans())
    def move_or_copy(self, choice, name, copy):
        source, target = self.pick(choice), self.photos / name
        if source != target:
            target.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copy2 if copy else os.replace)(source, target)

    @precondition(files)
    @rule(choice=CHOICE)
    def delete(self, choice):
        self.pick(choice).unlink()

    @rule()
    def unplug_or_return_a_subfolder(self):
        here, away, aside = self.photos / "a", self.home / "away", self.home / "aside"
        for source, target in ((here, aside), (away, here), (aside, away)):
            if source.exists():
                source.rename(target)

    @rule()
    def remove(self):
        remove_folders([self.photos], self.store)
        self.index(self.store)

    @rule(reports=st.integers(1, 10))
    def interrupt(self, reports):
        stop, seen = threading.Event(), itertools.count(1)
        self.index(self.store, stop=stop, on_progress=lambda _: next(seen) >= reports and stop.set())
        assert_sound(self.store)

    @rule()
    def index_again(self):
        self.index(self.store)

    def teardown(self):
        fresh, skipped = (
            self.home / "fresh",
            "SELECT path, reason FROM files WHERE reason NOT NULL ORDER BY 1",
        )
        self.index(self.store), self.index(fresh)
        assert_sound(self.store)
        assert contents(self.store) == contents(fresh)
        assert query(self.store, skipped) == query(fresh, skipped)
        assert results(self.store, self.anchor) == results(fresh, self.anchor)


def test_any_history_ends_as_a_fresh_index_does(tmp_path, index, monkeypatch):
    # Small steps, so that a handful of files has pages to turn and many places to be interrupted.
    monkeypatch.setattr(scan, "_PAGE", 3)
    monkeypatch.setattr(pipeline, "_COMMIT_SECONDS", 0)
    monkeypatch.setattr(progress, "_REPORT_SECONDS", 0)
    homes = (tmp_path.resolve() / str(number) for number in itertools.count())
    chosen = settings(
        max_examples=12,
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: History(next(homes), index), settings=chosen)
