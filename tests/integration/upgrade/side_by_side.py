"""Runs cases that mostly wait at the same time, each in a namespace of its own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from tests.harness import Scene
from tests.integration.features.application import Application

_AT_ONCE = 8
READS_PODS = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
"""For a resource gate."""


def with_own_controller(case):
    """Marks a case that starts and kills controllers itself."""
    case.own_controller = True
    return case


def side_by_side(cluster, cases, *arguments):
    """`cases` maps names to functions of a scene and an application. They start in order.

    They share one controller, which gets the `arguments`.
    """
    with ExitStack() as stack:
        scenes = {name: stack.enter_context(Scene(cluster)) for name in cases}
        shared = [scenes[name] for name, case in cases.items() if not hasattr(case, "own_controller")]
        if shared:
            shared[0].start_controller(
                *arguments, namespaces=[scene.namespace for scene in shared], extra_rules=READS_PODS
            )
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            runs = [pool.submit(_run, name, case, scenes[name]) for name, case in cases.items()]
        if failures := [run.exception() for run in runs if run.exception()]:
            raise ExceptionGroup("These cases failed", failures)
        for controller in (controller for scene in scenes.values() for controller in scene.controllers):
            assert "Traceback" not in controller.log(), controller.log()


def _run(name, case, scene):
    with closing(Application(scene.namespace, [f"db-{ordinal}" for ordinal in range(5)])) as application:
        try:
            case(scene, application)
        except Exception as error:
            error.add_note(f"In the case {name}:\n{scene.report()}")
            raise
