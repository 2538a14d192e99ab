import tarfile
import zipfile

import pytest

from data_modules import archives
from data_modules.errors import InputError


@pytest.mark.parametrize(
    ("limit", "value"), [("MOST_FILE_BYTES", 99), ("MOST_BYTES", 299), ("MOST_FILES", 2)]
)
def test_a_zip_over_a_limit_is_refused_unread(empty_cache, tmp_path, monkeypatch, limit, value):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        for name in "abc":
            archive.writestr(name, bytes(100))
    with monkeypatch.context() as patch:
        patch.setattr(archives, limit, value)
        patch.setattr(zipfile.ZipFile, "open", None)
        with pytest.raises(InputError, match="over the limits"):
            archives.unpacked([path])
    monkeypatch.setattr(archives, limit, value + 1)
    assert len(list(archives.unpacked([path]).iterdir())) == 3


def test_a_tar_is_refused_by_the_size_in_a_header(empty_cache, tmp_path):
    member = tarfile.TarInfo("huge")
    member.size = 2**32
    (path := tmp_path / "a.tar").write_bytes(member.tobuf())
    with pytest.raises(InputError, match="1 GiB a file"):
        archives.unpacked([path])


def test_a_link_leads_nowhere(empty_cache, tmp_path):
    link = tarfile.TarInfo("out")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(path := tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("out/planted"))
    assert (archives.unpacked([path]) / "out/planted").exists()
    assert not (tmp_path / "planted").exists()


def test_a_truncated_archive_leaves_nothing_that_looks_whole(empty_cache, tmp_path):
    (tmp_path / "content").write_bytes(bytes(5000))
    with tarfile.open(path := tmp_path / "a.tar", "w") as archive:
        for name in "ab":
            archive.add(tmp_path / "content", name)
    path.write_bytes(path.read_bytes()[:10_000])
    with pytest.raises(InputError, match="cannot be unpacked"):
        archives.unpacked([path])
    assert not [entry for entry in (empty_cache / "unpacked").iterdir() if entry.is_dir()]
