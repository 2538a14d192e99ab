"""Office-Caltech-10, from "Geodesic Flow Kernel for Unsupervised Domain Adaptation". It has no
split of its own, so a whole copy takes FedBN's."""

from copy import copy
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Self

from data_modules.cache import CachedDomain
from data_modules.download import RemoteFile
from data_modules.errors import UnavailableError
from data_modules.layouts import arrays
from data_modules.layouts.listing import Listing
from data_modules.photographs.base import Photographs, Published, on_hub
from data_modules.published import Source
from data_modules.readers.pickles import read_pickle
from data_modules.support.names import canonical

HUB_FILE = RemoteFile("office_caltech_10_dataset.zip", None, on_hub("Jemary/FedBN_Dataset"))
GITHUB_FILE = RemoteFile(
    "91ad5c3f5b7b205083692e2aa62630692596cb1a.zip",
    None,
    ("https://github.com/ChristophRaab/Office_Caltech_DA_Dataset/archive",),
)
LISTS_HOME = (
    "https://raw.githubusercontent.com/IAMJackYan/FedRDN/69f7f903ca6cb40790174b3e8a9d40ee4b574d48",
)
LISTS = {
    name: RemoteFile(f"{name}.pkl", f"sha256:{digest}", LISTS_HOME)
    for name, digest in {
        "amazon_train": "75f04caf920ba86e27e3c6ce5f38fabb39db983b36bf2dd31018761bd780918b",
        "amazon_test": "31fc808b8185c3f063e3c1b9aa1b4e04584c73063267aed47700ab945b3ed2e0",
        "caltech_train": "50656ecd3d2fb39e78e716a4892c28e33409bf26be4f4c42e758fa5f73665fd7",
        "caltech_test": "4228584d5fb30b42920044a8c5fbee67d05a44a2f6c3043cdf6000db9c44af34",
        "dslr_train": "d1fe657f48373d4d23e423501c6425a2c199cf9cc4d168802e7094be203ee47e",
        "dslr_test": "858ed5ae0e297759456f4178e880d25f737f13a15f6a29bbcdead5275bdf29fb",
        "webcam_train": "57727b59a73cb6972cbf1ac6c0a457cab356c95d0ce39f87936908b1fe59db82",
        "webcam_test": "0cadf3ef955f978f94b24c7b0758ac5cd95f08d5c69555feadc378f4a8b01686",
    }.items()
}
FEDBN, OURS = "FedBN's", "ours"


class OfficeCaltech(Photographs):
    """Office-Caltech-10: 10 classes from a shop, a search engine and two cameras."""

    name = "office-caltech"
    gigabytes = 0.06
    folder_names = ("office-caltech", "office_caltech_10", "office_caltech_da_dataset")
    protocol = "in-domain"
    published = {
        "Amazon": Published(958),
        "Caltech": Published(1123, ("caltech10",)),
        "DSLR": Published(157),
        "Webcam": Published(295),
    }
    domain_names = tuple(published)
    published_classes = (
        *("backpack", "bike", "calculator", "headphones", "keyboard"),
        *("laptop_computer", "monitor", "mouse", "mug", "projector"),
    )
    downloads = ((GITHUB_FILE,), (HUB_FILE,))  # the first is the published runs' copy

    _lists: dict[str, Path] = {}
    _why_ours = ""

    @property
    def split(self) -> str:
        return FEDBN if self._lists else OURS

    def setup(self, stage: str | None = None) -> None:
        """Whether a copy is whole shows only once it is read. It is then read by the lists."""
        if self._is_set_up:
            return
        super().setup()
        if self.kind != "full":
            return
        try:
            self._lists = {
                name: self._on_disk(file) or self._downloader.fetch(file)
                for name, file in LISTS.items()
            }
            self._read_again()
        except UnavailableError as reason:
            self._lists, self._why_ours = {}, str(reason)

    def earlier_readings(self) -> list[Self]:
        ours = copy(self)
        ours._lists = {}
        ours._read_again()
        return [ours, *Photographs.earlier_readings(ours)]

    def sources(self, domain: str) -> list[Source]:
        variant = FEDBN if self._lists else ""
        return [replace(source, variant=variant) for source in super().sources(domain)]

    def unpacked(self, domain: str) -> CachedDomain | None:
        folder = (root := self.dataset_folder()) and self.find_domain(domain, [root])
        if self._lists and folder and arrays.split_files(folder):
            raise UnavailableError("they name files, and this copy has arrays")
        return super().unpacked(domain)

    def listing(self, domain: str, root: Path) -> Listing | None:
        if not (listing := super().listing(domain, root)) or not self._lists:
            return listing
        files = {_place(image): (image, label) for image, label in listing.pairs()}
        listed = {split: self._listed(domain, split) for split in ("train", "test")}
        if absent := [
            place for places in listed.values() for place in places if place not in files
        ]:
            raise UnavailableError(f"they name {'/'.join(absent[0])}, which {domain} lacks")
        return replace(listing, splits={s: [files[place] for place in listed[s]] for s in listed})

    def notes(self) -> list[str]:
        unsplit = f"FedBN's lists cannot be used, so the test split is ours: {self._why_ours}."
        return [unsplit] * bool(self._why_ours) + super().notes()

    def reads_list(self, path: Path) -> bool:
        return path in self._lists.values()

    def _read_again(self) -> None:
        self.domains = {name: self.load_domain(name) for name in self.domains}
        self._sort()

    def _listed(self, domain: str, split: str) -> list[tuple[str, str]]:
        file = self._lists[f"{domain.lower()}_{split}"]
        names, _ = read_pickle(file.read_bytes(), file)
        return [_place(PurePosixPath(name)) for name in names]


def _place(image: Path | PurePosixPath) -> tuple[str, str]:
    """Its class and its name. Copies spell `backpack` and `back_pack`."""
    return canonical(image.parent.name), image.name
