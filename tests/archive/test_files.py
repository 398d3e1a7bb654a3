import errno
import os
from pathlib import Path

import pytest

from masthead.archive.files import check_output, written_whole
from masthead.errors import MastheadError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("old")
    return path


def test_the_file_appears_only_at_the_end_with_ordinary_permissions(tmp_path, old):
    path = tmp_path / "new.csv"
    with written_whole(path) as draft:
        draft.write_text("new")
        assert not path.exists()
    assert path.read_text() == "new"
    assert path.stat().st_mode == old.stat().st_mode
    assert set(tmp_path.iterdir()) == {old, path}


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(OSError(errno.ENOSPC, "No space"), MastheadError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, old, raised, seen):
    def write():
        with written_whole(old) as draft:
            draft.write_text("half")
            raise raised

    with pytest.raises(seen):
        write()
    assert old.read_text() == "old"
    assert list(tmp_path.iterdir()) == [old]


@posix_only
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path, old):
    old.chmod(0o600)
    link = tmp_path / "latest.csv"
    link.symlink_to(old)
    with written_whole(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o600)


@posix_only
@pytest.mark.parametrize("name", ["old.csv", "sub/../old.csv", "soft.csv", "hard.csv"])
def test_an_input_is_refused_under_any_name(tmp_path, old, name):
    (tmp_path / "sub").mkdir()
    (tmp_path / "soft.csv").symlink_to(old)
    (tmp_path / "hard.csv").hardlink_to(old)
    with pytest.raises(MastheadError, match="would replace the input"):
        check_output(tmp_path / name, [tmp_path / "gone.csv", old])


@pytest.mark.parametrize(("name", "fault"), [(".", "is a folder"), ("none/out.csv", "no folder")])
def test_an_output_that_cannot_be_a_file_is_refused(tmp_path, name, fault):
    with pytest.raises(MastheadError, match=fault):
        check_output(tmp_path / name, [])


def test_a_tilde_is_the_home_folder_and_hides_no_input(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    with written_whole(Path("~/out.csv")) as draft:
        draft.write_text("a")
    assert (tmp_path / "out.csv").read_text() == "a"
    with pytest.raises(MastheadError, match="replace"):
        check_output(tmp_path / "out.csv", [Path("~/out.csv")])
