"""A Dask cluster as joblib's backend, with the data sent to it once."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING

from eigenrisk.backtesting.plan import Plan
from eigenrisk.errors import SettingError

if TYPE_CHECKING:
    from distributed import Client, Future

type Scheduler = str | Client
"""An address such as ``tcp://host:8786``, or a client."""

_CONNECT_SECONDS, _WORKER_SECONDS = 3, 10


@contextmanager
def on_cluster(plans: Sequence[Plan], scheduler: Scheduler) -> Iterator[Future]:
    """Inside it, joblib runs on the cluster. Tasks carry what it yields in place of ``plans``."""
    from joblib import parallel_config

    with _client(scheduler) as client:
        from distributed import KilledWorker

        try:
            [sent] = client.scatter([_Parcel(plans)], broadcast=True, hash=False, timeout=_WORKER_SECONDS)
        except Exception as error:  # whatever a worker raised on unpacking it
            raise SettingError(
                f"The cluster did not take the data ({type(error).__name__}: {error}). It needs at least one running "
                "worker, with the same version of eigenrisk and of any library that your estimators use."
            ) from error
        with parallel_config("dask", n_jobs=-1, client=client):
            try:
                yield sent
            except (CancelledError, KilledWorker) as error:
                raise SettingError(
                    "The cluster stopped, or lost its workers, part of the way. Check its logs, and run again."
                ) from error


class _Parcel(list[Plan]):
    """Dask takes a plain list apart."""


@contextmanager
def _client(scheduler: Scheduler) -> Iterator[Client]:
    try:
        from distributed import Client
    except ImportError:
        raise SettingError('A scheduler needs Dask. Install it with: pip install "eigenrisk[dask]"') from None
    if isinstance(scheduler, Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise SettingError(
            f"scheduler must be an address such as tcp://host:8786, or a Dask client, not {scheduler!r}."
        )
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Check the address, such as tcp://host:8786, and "
            "that the scheduler is running, or leave it out to run on this machine."
        ) from None
    with client:
        yield client
