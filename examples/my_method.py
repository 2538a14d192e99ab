"""A method of your own: `fedshift table fedpte-1 --add examples/my_method.py`."""

from fedshift import Client, Method, Settings, tunable


class CalibratedSettings(Settings):
    tau: float = tunable(1.0, search=(0.1, 3), ge=0)


class CalibratedClient(Client[CalibratedSettings]):
    """Trains on logits that are shifted by the client's own class frequencies."""

    def training_step(self, batch, batch_idx):
        shift = self.settings.tau * (self.class_counts() + 1).log()
        return self.context.task_loss(self.model(batch.inputs) + shift, batch.labels)


CALIBRATED = Method(name="calibrated", client=CalibratedClient, settings=CalibratedSettings)
