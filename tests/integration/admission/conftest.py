from contextlib import ExitStack, closing

import pytest

from tests.harness import Scene, Webhooks
from tests.integration.admission.support import Database, Drainers, OtherWebhook
from tests.integration.features.probing import access_rules


@pytest.fixture
def controller(scene, webhooks):
    return scene.start_controller(webhooks=webhooks)


@pytest.fixture(scope="module")
def shared_controller(cluster):
    """One for all the namespaces of a module, with the webhooks, since starting it costs more than most tests."""
    with Scene(cluster) as home, Webhooks(cluster, home.namespace) as webhooks:
        for each in webhooks.configurations:
            hooks = range(len(each["webhooks"]))
            everywhere = [{"op": "remove", "path": f"/webhooks/{index}/namespaceSelector"} for index in hooks]
            cluster.api.patch(each["kind"], each["metadata"]["name"], everywhere)
        controller = home.start_controller(namespaces=[], webhooks=webhooks, extra_rules=access_rules())
        yield controller
        assert "Traceback" not in controller.log()


@pytest.fixture
def database(scene):
    database = Database(scene)
    yield database
    database.close()


@pytest.fixture
def drainers(scene):
    with closing(Drainers(scene)) as drainers:
        yield drainers


@pytest.fixture
def drain(drainers):
    """Starts `kubectl drain` on the node of a pod."""
    return drainers.start


@pytest.fixture
def other_webhook(scene):
    with ExitStack() as stack:
        yield lambda *arguments, **fields: stack.callback(OtherWebhook(scene, *arguments, **fields).close)
