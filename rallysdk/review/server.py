"""Serve one match to this computer's own browser.

Every address starts with a secret, so neither another site nor another user of the computer can read or write. The
Host and the Origin are checked as well. No file is opened by a name that a request gives.
"""

import math
import os
import secrets
import socket
import threading
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import flask
import msgspec
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from rallysdk.analysis.score import score_match
from rallysdk.analysis.shots.outcome import OUTCOME_COLUMNS
from rallysdk.api.match import Match
from rallysdk.api.review import Review
from rallysdk.errors import OutputError, RallyError
from rallysdk.report.match.write import render_html
from rallysdk.report.pages import environment
from rallysdk.report.playback import pack_spans, player_setup
from rallysdk.review.state import page_state
from rallysdk.sports import SPORTS
from rallysdk.timeline.corrections import checked
from rallysdk.timeline.spans import Span
from rallysdk.timeline.timeline import Timeline
from rallysdk.video_export.clips import PlayableCopy

ServedVideo = Sequence[Path] | PlayableCopy
"""The files of the match's recording, a playable copy, or no files if the video is not at hand."""
LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 16_384
MAX_SPAN_S = 900.0
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; media-src 'self' blob:; connect-src 'self'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def review_app(folder: Path, video: ServedVideo, secret: str) -> flask.Flask:
    files, copy = ([video.path], video) if isinstance(video, PlayableCopy) else (video, None)
    app, pages = flask.Flask(__name__, static_folder=None), flask.Blueprint("pages", __name__, url_prefix="/<secret>")
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=[LOOPBACK, "localhost"])
    done, changing = {"share": 0.0}, threading.Lock()
    review = Review(folder, progress=lambda share: done.update(share=share))
    served = review.match.about.source.sha256
    _warm_up_scoring(review.match)

    def timeline() -> Timeline:
        if (now := review.match.timeline).about.source.sha256 != served:
            raise OutputError(f"{folder} now holds another video's match. Start `rally review` again.")
        return now

    @pages.url_value_preprocessor
    def guard(_: str | None, values: dict[str, str] | None) -> None:
        if not (values and secrets.compare_digest(values.pop("secret").encode(), secret.encode())):
            flask.abort(404)
        if flask.request.method == "POST" and flask.request.origin != flask.request.host_url.rstrip("/"):
            flask.abort(403)

    @pages.get("/")
    def page() -> str:
        now, template = timeline(), environment().get_template("review/page.html.j2")
        spans_s = [piece.span for piece in copy.pieces] if copy else []
        return template.render(name=now.about.source.name, setup=player_setup(now, spans_s, _video_url, copy))

    @pages.get("/state")
    def state() -> flask.Response:
        return _json(page_state(timeline(), review.corrections, review.set_aside))

    @pages.get("/tracks")
    def tracks() -> flask.Response:
        start_s, end_s = (flask.request.args.get(name, math.nan, type=float) for name in ("start_s", "end_s"))
        if not 0 <= end_s - start_s <= MAX_SPAN_S:
            flask.abort(400)
        return _json(pack_spans(timeline(), [Span(start_s, end_s)])[0])

    @pages.get("/progress")
    def progress() -> flask.Response:
        return _json(done)

    @pages.get("/video/<int:number>/<_name>")
    def video_file(number: int, _name: str) -> flask.Response:
        if number >= len(files) or not (file := files[number].resolve()).is_file():
            flask.abort(404)
        return flask.send_file(file, download_name=f"video{file.suffix}", etag=False)

    @pages.get("/report")
    def report() -> str:
        return render_html(now := timeline(), now.about.units, copy, url_of=_video_url)

    @pages.post("/<any(add, undo):change>")
    def correct(change: str) -> flask.Response:
        correction = checked(flask.request.get_json())
        with changing:
            timeline()
            done.update(share=0.0)
            if change == "add":
                review.add(correction)
            else:
                review.undo(correction, skip=flask.request.args.get("skip", 0, type=int))
            return state()

    @app.errorhandler(RallyError)
    @app.errorhandler(HTTPException)
    def refuse(error: Exception) -> tuple[flask.Response, int]:
        return _json({"error": str(error)}), getattr(error, "code", 422)

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    app.register_blueprint(pages)
    return app


class _Quiet(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """An address holds the secret."""


def review_server(folder: Path, video: ServedVideo, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is listening, for its `serve_forever`, and the page's address. Port 0 is any free one."""
    app = review_app(folder, video, secret := secrets.token_urlsafe(24))
    try:  # here, since Werkzeug would end the process
        listening = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise OutputError(f"Port {port} cannot be used: {error.strerror}. Leave --port out.") from error
    with listening:
        server = make_server(LOOPBACK, port, app, threaded=True, request_handler=_Quiet, fd=listening.fileno())
        return server, f"http://{LOOPBACK}:{listening.getsockname()[1]}/{secret}/"


def _warm_up_scoring(match: Match) -> None:
    """The first search of a process works out the rules, which the first correction need not wait for."""
    if match.sport:
        rallies = match.rallies.with_columns(**dict.fromkeys(OUTCOME_COLUMNS, 1 / len(OUTCOME_COLUMNS)))
        score_match(match.shots, rallies, match.about.players, SPORTS[match.sport])


def _video_url(number: int, name: str) -> str:
    """The name is only for people to read."""
    return f"video/{number}/{quote(os.fsencode(name))}"


def _json(content: object) -> flask.Response:
    return flask.Response(msgspec.json.encode(content), mimetype="application/json")
