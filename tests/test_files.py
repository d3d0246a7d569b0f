import errno
import os
import shutil
from pathlib import Path

import pytest

import gpmark
from gpmark.cli import main
from gpmark.io._files import write_atomically

SAMPLES = Path(__file__).parent / "samples"


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*a'"):
        write_atomically(tmp_path / "a", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}


def test_a_write_waits_for_a_reader_as_windows_requires(tmp_path, monkeypatch):
    def replace(draft, target, original=os.replace):
        if readers and readers.pop():
            raise PermissionError(errno.EACCES, "Access is denied")
        original(draft, target)

    readers = [True] * 3
    monkeypatch.setattr(os, "replace", replace)
    write_atomically(tmp_path / "a", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"new"}


def test_links_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert real.read_bytes() == b"new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_errors_name_the_path_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing.a'"):
        write_atomically(tmp_path / "missing" / "a", b"")
    with pytest.raises(IsADirectoryError):
        write_atomically(tmp_path, b"")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    shutil.copy(SAMPLES / "regressor-v1.json", tmp_path / "old.json")
    gpmark.load("~/old.json").save("~/new.json")
    (tmp_path / "study.toml").write_text('problems = "mux-6"\nalgorithms = "alps"\ntrials = 7')
    assert gpmark.Experiment.from_toml("~/study.toml").trials == 7
    (tmp_path / "trees").write_text("x\ny")
    assert len(gpmark.diversity.read_trees("~/trees")) == 2
    assert main(["diversity", "~/trees", "--matrix=~/m.csv"]) == 0
    assert (tmp_path / "new.json").exists() and (tmp_path / "m.csv").exists()


def test_a_report_does_not_overwrite_its_results(tmp_path, capsys):
    shutil.copytree(SAMPLES / "experiment-v1", tmp_path, dirs_exist_ok=True)
    with pytest.raises(SystemExit):
        main(["report", str(tmp_path), "--out", str(tmp_path / "trials.parquet")])
    assert "would overwrite" in capsys.readouterr().err
