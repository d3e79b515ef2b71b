"""A small coaching service, with no accounts, for this computer alone: python examples/web_service.py

POST a video to /matches, poll /matches/ID, open /matches/ID/files/report.html, or DELETE /matches/ID to cancel.
"""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from flask import Flask, abort, request, send_from_directory

import rallysdk

STORE = Path("coaching").resolve()
app = Flask(__name__)
app.config.update(MAX_CONTENT_LENGTH=20 * 2**30, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
analyzer, workers = rallysdk.Analyzer(), ThreadPoolExecutor(2)  # one set of models serves every thread


@dataclass
class Job:
    folder: Path
    status: dict = field(default_factory=lambda: {"state": "waiting"})
    cancel: threading.Event = field(default_factory=threading.Event)

    def run(self, near, far):
        def progress(done_s, total_s):
            self.status = {"state": "running", "done_s": done_s, "total_s": total_s}

        video, out = self.folder / "video.mp4", self.folder / "match"
        try:
            match = analyzer.analyze(video, out=out, near=near, far=far, progress=progress, cancel=self.cancel)
            match.report(self.folder / "report.html")
            self.status = {"state": "done", "shots": len(match.shots), "warnings": match.warnings}
        except rallysdk.RallyError as error:
            self.status = {"state": "stopped", "reason": str(error).replace(str(video), "The upload")}


jobs: dict[str, Job] = {}


@app.post("/matches")
def upload():
    if request.origin not in (None, request.host_url.rstrip("/")):  # a page of another site
        abort(403)
    video, job = request.files["video"], Job(STORE / uuid.uuid4().hex)
    job.folder.mkdir(parents=True)
    video.save(job.folder / "video.mp4")
    jobs[job.folder.name] = job
    workers.submit(job.run, request.form.getlist("near"), request.form.getlist("far"))
    return {"id": job.folder.name}, 202


@app.route("/matches/<key>", methods=["GET", "DELETE"])
def status(key):
    job = jobs.get(key) or abort(404)
    if request.method == "DELETE":
        job.cancel.set()
    return job.status


@app.get("/matches/<key>/files/<any('report.html', 'video.mp4'):name>")
def file(key, name):
    return send_from_directory((jobs.get(key) or abort(404)).folder, name)


if __name__ == "__main__":
    app.run("127.0.0.1", 8000)
