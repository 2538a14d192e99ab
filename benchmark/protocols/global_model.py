"""The standard label-skew protocol: the training split is dealt, and the test split is scored."""

from benchmark.config import RunConfig
from benchmark.protocols.dealing import deal_pool
from benchmark.protocols.domain_splits import target_of, training_splits
from benchmark.protocols.partition import Partition
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.samples import Samples


def global_model(data: DomainDataModule, config: RunConfig) -> Partition:
    assert config.clients and config.partition
    # The same samples for every seed, so that a saved partition fits them all.
    splits = training_splits(data, config.model_copy(update={"seed": 0}))
    pool = Samples.joined([split.train for split in splits.values()])
    rng = keyed_rng(config.seed, "clients")
    held, notes = deal_pool(pool, data, config.clients, config.partition, config, rng)
    notes += [note for split in splits.values() for note in split.notes]
    if data.dealt:
        notes.append(
            "The given clients are pooled and dealt anew. --protocol in-domain keeps them."
        )
    clients = {str(number): pool[rows] for number, rows in enumerate(held)}
    targets = {d: target_of(data, d, splits.get(d), list(clients), config) for d in data.domains}
    return Partition(clients, targets, notes, dealt=list(clients.values()))
