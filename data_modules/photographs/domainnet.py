"""DomainNet's archives still hold duplicates. Its cleaned lists say which files count."""

from functools import partial
from pathlib import Path

from data_modules import archives
from data_modules.cache import CachedDomain
from data_modules.download import RemoteFile
from data_modules.errors import InputError, UnavailableError
from data_modules.layouts import read_listing
from data_modules.layouts.listing import Listing, Pairs, read
from data_modules.photographs.base import Photographs, Published, on_hub
from data_modules.published import Source
from data_modules.samples import Domain
from data_modules.support.files import read_text

SITE = "https://csr.bu.edu/ftp/visda/2019/multi-source"
SPLITS = ("train", "test")
# Without groundtruth/, these two are the challenge's archives, whose folders match no list.
IN_GROUNDTRUTH = ("clipart", "painting")
MD5 = {  # of the archive, the training list and the test list
    "clipart": (
        "cd0d8f2d77a4e181449b78ed62bccf1e",
        "b4349693a7f9c05c53955725c47ed6cb",
        "f5ddbcfd657a3acf9d0f7da10db22565",
    ),
    "infograph": (
        "720380b86f9e6ab4805bb38b6bd135f8",
        "379b50054f4ac2018dca4f89421b92d9",
        "779626b50869edffe8ea6941c3755c71",
    ),
    "painting": (
        "1ae32cdb4f98fe7ab5eb0a351768abfd",
        "7db0e7ca73ad9982f6e1f7f3ef372c0a",
        "232b35dc53f26d414686ae579e38d9b5",
    ),
    "quickdraw": (
        "bdc1b6f09f277da1a263389efe0c7a66",
        "b732ced3939ac8efdd8c0a889dca56cc",
        "c1a828fdfe216fb109f1c0083a252c6f",
    ),
    "real": (
        "dcc47055e8935767784b7162e7c7cca6",
        "8ebf02c2075fadd564705f0dc7cd6291",
        "6098816791c3ebed543c71ffa11b9054",
    ),
    "sketch": (
        "658d8009644040ff7ce30bb2e820850f",
        "1233bd18aa9a8a200bf4cecf1c34ef3e",
        "d8a222e4672cfd585298aa14d02ea441",
    ),
}
HUB_FILES = tuple(
    RemoteFile(
        f"{name}.parquet",
        f"sha256:{digest}",
        on_hub("wltjr1007/DomainNet", "data", "ee20570ae7a29c51571e55a9a17983f7625295d6"),
        confirmed=False,
    )
    for name, digest in {
        "train-00000-of-00003": "37dfda4256254a53d58352ba6f3ea8a1ae24d13f3d39eb27a143b859f73b3e5a",
        "train-00001-of-00003": "c5d86606a2fa7b1418895717803cfa7c3e7adad37454ee7b1ad44f1ec0eb3e15",
        "train-00002-of-00003": "bb3dd680e02ac1cf539fb6d32959b096a06535892aa8c494e31378762f02613c",
        "test-00000-of-00001": "7eb34c7c9c020f265db6c4b2405c873f4bda0259cd06b43aa31df45a17a55409",
    }.items()
)


class DomainNet(Photographs):
    """DomainNet: 345 classes in six domains, an 18 GB download."""

    name = "domainnet"
    gigabytes = 18
    folder_names = ("domainnet",)
    published = {
        "Clipart": Published(48_129),
        "Infograph": Published(51_605),
        "Painting": Published(72_266),
        "Quickdraw": Published(172_500),
        "Real": Published(172_947),
        "Sketch": Published(69_128),
    }
    domain_names = tuple(published)
    downloads = (HUB_FILES,)

    def sources(self, domain: str) -> list[Source]:
        name = domain.lower()
        home = f"{SITE}/groundtruth" if name in IN_GROUNDTRUTH else SITE
        files = [RemoteFile(f"{name}.zip", f"md5:{MD5[name][0]}", (home,))]
        for split, checksum in zip(SPLITS, MD5[name][1:], strict=True):
            files += [
                RemoteFile(f"{name}_{split}.txt", f"md5:{checksum}", (f"{SITE}/domainnet/txt",))
            ]
        official = Source(tuple(files), partial(self._from_archive_and_lists, domain))
        return [official, *super().sources(domain)]

    def unpacked(self, domain: str) -> CachedDomain | None:
        if folder := self.find_domain(domain, filter(None, [self.dataset_folder()])):
            for place in (".", "splits", "txt"):
                lists = [folder.parent / place / f"{domain.lower()}_{s}.txt" for s in SPLITS]
                if all(path.is_file() for path in lists):
                    return read_listing(_listed(folder, lists))
        return super().unpacked(domain)

    def reads_list(self, path: Path) -> bool:
        return path.suffix == ".txt"

    def _from_archive_and_lists(self, domain: str, paths: list[Path]) -> Domain:
        if not (folder := self.find_domain(domain, [archives.unpacked(paths[:1])])):
            raise UnavailableError(f"{paths[0].name} does not hold it")
        return read(_listed(folder, paths[1:]), published=True)


def _listed(folder: Path, lists: list[Path]) -> Listing:
    """A line is `<domain>/<class>/<file> <label>`. Classes go by name, since copies number them
    differently."""
    splits: dict[str, Pairs] = {}
    for split, path in zip(SPLITS, lists, strict=True):
        lines = filter(str.strip, read_text(path).splitlines())
        files = [folder.joinpath(*line.rsplit(maxsplit=1)[0].split("/")[-2:]) for line in lines]
        if absent := next((file for file in files if not file.is_file()), None):
            raise InputError(f"{path} lists {absent}, which does not exist.")
        if not files:
            raise InputError(f"{path} is empty.")
        splits[split] = [(file, file.parent.name) for file in files]
    return Listing(folder, splits)
