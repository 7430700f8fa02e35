"""One shape for every error. It is OpenAI's, so that its clients show our messages."""

import logging
import traceback
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from backscroll import errors
from backscroll.messages import clean

logger = logging.getLogger(__name__)

_STATUSES: dict[type[Exception], int] = {
    errors.InputError: 400,
    errors.AccessError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ErasedError: 410,
    errors.TooLargeError: 413,
    errors.ModelError: 502,
    errors.BackscrollError: 503,
}
_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    410: "erased",
    413: "too_large",
    429: "rate_limited",
    500: "internal_error",
    502: "model_failed",
    503: "unavailable",
}


class Detail(BaseModel):
    message: str = Field(description="One line that names the cause and the fix.")
    type: str = Field(description="`invalid_request_error` or `server_error`.")
    code: str = Field(description=f"One of {', '.join(_CODES.values())}.")
    status: int


class Problem(BaseModel):
    error: Detail


def problem(error: Exception) -> Problem:
    status, message = _explain(error)
    kind = "server_error" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
    code = _CODES.get(status, "error")
    return Problem(error=Detail(message=clean(message), type=kind, code=code, status=status))


def respond(error: Exception) -> Response:
    body = problem(error)
    headers: Mapping[str, str] | None = error.headers if isinstance(error, HTTPException) else None
    return Response(body.model_dump_json(), body.error.status, headers, "application/json")


def install(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> Response:
        return respond(error)

    for kind in (errors.BackscrollError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, handle)


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException) and error.status_code == HTTPStatus.NOT_FOUND:
        return 404, "There is no such route: use /v1/chat/completions, or see /openapi.json."
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
    for kind in type(error).__mro__:
        if kind in _STATUSES:
            return _STATUSES[kind], str(error)
    # An exception's own text can quote a message, so only its kind and place are logged.
    logger.error("request_failed", extra={"error": type(error).__name__, "at": _origin(error)})
    return 500, "The server failed. Its log says where."


def _origin(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return " > ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
