"""Makes the targets that the settings name."""

from oddwatch.alerts.arming import Arming
from oddwatch.alerts.mqtt import Broker
from oddwatch.alerts.services import Service
from oddwatch.alerts.settings import AlertsConfig
from oddwatch.alerts.target import Target
from oddwatch.alerts.webhook import Webhook


def make_targets(config: AlertsConfig, arming: Arming | None) -> dict[str, Target]:
    """By name. Without `arming`, the broker is only sent messages, and no camera is announced on it."""
    targets: dict[str, Target] = {}
    for number, (name, target) in enumerate(config.all_targets().items(), 1):
        if target.apprise:
            setting = f"targets.{name}.apprise" if name in config.targets else f"apprise[{number}]"
            targets[name] = Service(f"alerts.{setting}", target.apprise.get_secret_value())
        elif target.webhook:
            targets[name] = Webhook(target.webhook.get_secret_value(), target)
    if config.mqtt:
        targets["mqtt"] = Broker(config.mqtt, arming)
    return targets
