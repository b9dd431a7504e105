"""What plots are made of."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Plot:
    tell: Callable
    needs: frozenset
    without: frozenset
    long: bool  # it waits out a deadline or a pod's death, so a short round leaves it out

    @property
    def name(self):
        return self.tell.__name__


@contextmanager
def halfway(story, first="db:2", last="db:2"):
    story.release(first)
    story.wait_for_a_pod_on(first)
    story.linger(story.random.random() * 2)
    yield
    story.wait_complete(last)


def held_from_the_start(story, how, reason):
    with story.holding(how):
        story.release("db:2")
        story.wait_for_reason(reason)


def crash(story, pods, seconds):
    for pod in pods:
        story.tell_pod(pod, "crash")
    story.linger(seconds)
    for pod in pods:
        story.tell_pod(pod, "healthy")
