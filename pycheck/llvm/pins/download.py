"""Fetching a file whose hash is known, from the first place that has it."""

import re
import sys
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import unquote_to_bytes
from urllib.request import Request, urlopen

from pycheck.base.errors import PycheckError
from pycheck.base.progress import progress_bar
from pycheck.llvm.fingerprints import file_digest

STALL_SECONDS = 60
ATTEMPTS = 3
_CREDENTIALS = re.compile(r"(?<=://)([^/]*)@")
Advance = Callable[[float], None]


class DownloadError(PycheckError):
    """No place gave the file."""


class MissingError(DownloadError):
    """A server answered that it does not have the file."""


@contextmanager
def announced(title: str, size: int | None) -> Iterator[Advance]:
    """A progress bar in bytes, after a line that stays in a log."""
    print(title + (f" ({size / 1e6:.0f} MB)" if size else ""), file=sys.stderr)
    with progress_bar(title, size) as advance:
        yield advance


def fetch(urls: Sequence[str], sha256: str, target: Path, advance: Advance) -> None:
    failures = []
    for url in urls:
        try:
            download(url, target, advance)
        except DownloadError as error:
            failures.append(error)
            continue
        if (found := file_digest(target)) == sha256.lower():
            return
        failures.append(DownloadError(f"{public(url)}: the sha256 is {found}, not {sha256}"))
    missing = any(isinstance(failure, MissingError) for failure in failures)
    raise (MissingError if missing else DownloadError)("\n".join(map(str, failures)))


def download(url: str, target: Path, advance: Advance = lambda _: None) -> None:
    """A transfer that breaks off is tried again. A fault of the disk is left as an OSError."""
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            with target.open("wb") as file:
                for chunk in _chunks(url):
                    file.write(chunk)
                    advance(len(chunk))
            return
        except DownloadError as error:
            if not attempts_left or not _may_pass(error.__cause__):
                raise


def _may_pass(cause: BaseException | None) -> bool:
    if isinstance(cause, HTTPError):
        return cause.code >= 500
    return isinstance(cause, ConnectionError | HTTPException)


def public(url: str) -> str:
    """Without a name and password, which must not reach a log."""
    return _CREDENTIALS.sub("", url)


def _request(url: str) -> Request:
    request = Request(public(url), headers={"User-Agent": "llvm-pycheck"})
    if credentials := _CREDENTIALS.search(url):
        token = b64encode(unquote_to_bytes(credentials[1])).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    return request


def _chunks(secret_url: str) -> Iterator[bytes]:
    url = public(secret_url)
    if not url.startswith(("https://", "http://", "file://")):
        raise DownloadError(f"{url}: is not an https, http or file URL")
    try:
        with urlopen(_request(secret_url), timeout=STALL_SECONDS) as response:
            while chunk := response.read(2**20):
                yield chunk
            if getattr(response, "length", None):
                raise ConnectionError("the download was cut short")
    except HTTPError as error:
        kind = MissingError if error.code in (404, 410) else DownloadError
        raise kind(f"{url}: {error}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise DownloadError(f"{url}: {getattr(error, 'reason', error)}") from error
