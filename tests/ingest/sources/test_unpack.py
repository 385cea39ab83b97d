import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile

import pytest
import zstandard

from ingest.sources.unpack import is_archive, unpack
from ingest.trace import limits

LOG = b"".join(b'{"line": %d, "noise": %d}\n' % (n, n**7 % 9973) for n in range(400))
FILES = {"logs/a.jsonl": LOG, "logs/é.jsonl": LOG[::-1], "empty": b""}
COMPRESSORS = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstandard.compress}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, **kinds):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.type = len(content), kinds.get(name, tarfile.REGTYPE)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


ARCHIVES = {
    "zip": zipped(FILES),
    "stored zip": zipped(FILES, zipfile.ZIP_STORED),
    "tar": tarred(FILES),
    **{f"tar.{kind}": compress(tarred(FILES)) for kind, compress in COMPRESSORS.items()},
}


@pytest.fixture
def opened(tmp_path):
    """The files and the problems of an archive, each by name. Nothing else may be left on the disk."""

    def opened(data):
        path = tmp_path / "upload"
        path.write_bytes(data)
        files, problems = {}, {}
        for member in unpack(path, "up", tmp_path / "into") if is_archive(path) else []:
            if member.path:
                assert member.path.parent == tmp_path / "into"
                files[member.name] = member.path.read_bytes()
                member.path.unlink()
            if member.problem:
                assert member.name not in problems
                problems[member.name] = member.problem
        assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]
        return files, problems

    return opened


@pytest.mark.parametrize("kind", ARCHIVES)
def test_every_kind_of_archive_gives_its_files(opened, kind):
    assert opened(ARCHIVES[kind]) == ({f"up/{name}": content for name, content in FILES.items()}, {})


@pytest.mark.parametrize("compress", COMPRESSORS.values())
def test_a_compressed_file_keeps_its_name_and_all_its_frames(opened, compress):
    assert opened(compress(LOG) + compress(b"more")) == ({"up": LOG + b"more"}, {})


@pytest.mark.parametrize("content", [b"", LOG, b"PK is a name", b"BZh9 is too", bytes(2000)])
def test_other_files_are_not_archives_whatever_their_name(tmp_path, content):
    (tmp_path / "a.zip").write_bytes(content)
    assert not is_archive(tmp_path / "a.zip")


def test_what_macos_and_windows_add_to_a_zip_changes_nothing(opened):
    files = {"logs\\": b"", "logs\\XX.jsonl": LOG, "__MACOSX/logs/._a": b"fork", "logs/.DS_Store": b"x"}
    assert opened(zipped(files).replace(b"XX.jsonl", "é.jsonl".encode())) == ({"up/logs/é.jsonl": LOG}, {})


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_name_cannot_lead_outside_the_folder(opened, pack):
    assert opened(pack({"../a": b"1", "/b": b"2"})) == ({"up/a": b"1", "up/b": b"2"}, {})


def test_links_and_devices_are_listed_and_not_made(opened):
    kinds = {"soft": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE, "device": tarfile.CHRTYPE}
    files, problems = opened(tarred(dict.fromkeys(kinds, b"") | {"a": LOG}, **kinds))
    assert files == {"up/a": LOG}
    assert list(problems) == ["up/soft", "up/hard", "up/device"]


def test_an_encrypted_entry_is_listed_and_the_others_are_read(opened):
    data = bytearray(zipped({"locked": LOG, "open": LOG}))
    data[data.index(b"PK\1\2") + 8] |= 1
    files, problems = opened(data)
    assert files == {"up/open": LOG}
    assert "encrypted" in problems["up/locked"]


def test_archives_inside_archives_are_opened_up_to_the_limit(opened):
    inner = zipped({"a.gz": gzip.compress(LOG), "b.zip": zipped({"c.gz": gzip.compress(LOG)})})
    files, problems = opened(gzip.compress(tarred({"in.zip": inner})))
    assert files == {"up/in.zip/a.gz": LOG}
    assert "nested deeper" in problems["up/in.zip/b.zip/c.gz"]


@pytest.mark.parametrize("kind", ["zip", "stored zip", "tar", "tar.gz", "tar.xz"])
def test_a_cut_archive_gives_what_came_before_the_cut(opened, kind):
    files, problems = opened(ARCHIVES[kind][: len(ARCHIVES[kind]) * 3 // 4])
    assert files["up/logs/a.jsonl"] == LOG
    assert "cut short" in problems["up"]


@pytest.mark.parametrize("kind", ARCHIVES)
def test_wherever_an_archive_is_cut_it_says_that_it_ended_early(opened, kind):
    data = ARCHIVES[kind]
    end = len(data.rstrip(b"\0")) if kind == "tar" else len(data)  # its padding holds nothing
    for length in random.Random(kind).sample(range(512, end), 25):
        files, problems = opened(data[:length])
        assert all("ended early" in problem for problem in problems.values())
        assert "up" in problems
        if whole := len(files.keys() - problems.keys()):
            assert f"kept {whole} whole file" in problems["up"]


@pytest.mark.parametrize("kind", ["zip", "stored zip", "tar"])
def test_an_archive_that_is_cut_between_two_files_ended_early(opened, kind):
    data = ARCHIVES[kind]
    second = data.index("logs/é".encode()) // 512 * 512 - 512 if kind == "tar" else data.index(b"PK\3\4", 4)
    assert opened(data[:second]) == (
        {"up/logs/a.jsonl": LOG},
        {"up": "cut short: the archive ended early; kept 1 whole file"},
    )


def test_a_cut_inside_an_inner_archive_is_told_once_for_each(opened):
    files, problems = opened(tarred({"in.zip": ARCHIVES["stored zip"]})[: len(LOG) + 2000])
    assert files["up/in.zip/logs/a.jsonl"] == LOG
    assert list(problems) == ["up/in.zip/logs/é.jsonl", "up/in.zip", "up"]


def test_a_whole_archive_with_a_wrong_byte_is_damaged_and_did_not_end_early(opened):
    files, problems = opened(ARCHIVES["stored zip"].replace(b'"line": 7,', b'"line": 8,'))
    assert files["up/logs/é.jsonl"] == LOG[::-1]
    assert problems == {"up/logs/a.jsonl": "damaged: a part of the archive cannot be unpacked"}


@pytest.mark.parametrize("compress", COMPRESSORS.values())
def test_a_cut_compressed_file_is_never_taken_for_whole(opened, compress):
    files, problems = opened(compress(LOG)[:-30])
    assert LOG.startswith(files.get("up", b""))
    assert "cut short" in problems["up"]


@pytest.mark.parametrize(
    "pack",
    [
        *COMPRESSORS.values(),
        lambda data: zipped({"a": data}),
        lambda data: gzip.compress(tarred({"a": data})),
    ],
)
def test_a_bomb_is_refused_and_leaves_nothing(opened, monkeypatch, pack):
    monkeypatch.setattr(limits, "UNPACKED_AT_ANY_RATIO", limits.MB)
    files, problems = opened(pack(bytes(8 * limits.MB)))
    assert not files
    assert "500 times its size" in problems["up"]


@pytest.mark.parametrize(("limit", "value"), [("ARCHIVE_FILES", 1), ("UNPACKED_BYTES", len(LOG))])
def test_unpacking_stops_at_a_limit_and_says_so(opened, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    files, problems = opened(ARCHIVES["zip"])
    assert list(files) == ["up/logs/a.jsonl"]
    assert "limit" in problems["up"]


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_mutated_archive_gives_files_or_says_why_not(opened, kind):
    chance = random.Random(kind)
    for _ in range(120):
        data = bytearray(ARCHIVES[kind])
        for _ in range(chance.randint(1, 4)):
            at = chance.choice([chance.randrange(512, len(data)), -chance.randint(1, 200)])
            data[at] = chance.randrange(256)
        files, problems = opened(data[: chance.choice([None, chance.randrange(512, len(data))])])
        assert files or problems
