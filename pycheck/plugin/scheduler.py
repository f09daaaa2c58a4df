"""pytest-xdist's load scheduling, but a job at a time."""

from xdist.scheduler import LoadScheduling
from xdist.workermanage import WorkerController


class JobScheduling(LoadScheduling):  # type: ignore[misc]
    """A worker holds no more than it needs, so the long jobs at the front are spread evenly.

    It needs two items: it starts one only when it knows the next.
    """

    def schedule(self) -> None:
        super().schedule()
        if self.collection:
            for node in reversed(self.nodes):
                self.check_schedule(node)

    def _send_tests(self, node: WorkerController, num: int) -> None:
        if not self.pending or len(self.node2pending[node]) >= 2:
            return
        job, size = _job_of(self.collection[self.pending[0]]), 1
        while size < len(self.pending) and _job_of(self.collection[self.pending[size]]) == job:
            size += 1
        super()._send_tests(node, size)


def _job_of(node_id: str) -> tuple[str, str]:
    """The file and build of a lit item. A Python test is a job by itself."""
    file, _, name = node_id.partition("::")
    return file, name if file.endswith(".py") else name.rpartition("[")[2]
