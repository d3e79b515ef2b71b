from pathlib import Path
from typing import Annotated

import typer

from rallysdk.cli.console import progress_bar
from rallysdk.cli.options import MatchArgument, VideoOption
from rallysdk.errors import VideoError


def review(
    folder: MatchArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Any free one unless given.", show_default=False)] = 0,
    video: VideoOption = None,
    playable: Annotated[
        bool, typer.Option("--playable", help="Show a temporary copy of the rallies, if the video will not play.")
    ] = False,
    open_page: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in the browser.")] = True,
) -> None:
    """Check the doubtful points on a local page, and correct what is wrong."""
    import tempfile
    import threading
    import webbrowser

    from rallysdk.output import Output
    from rallysdk.review.server import ServedVideo, review_server
    from rallysdk.timeline.folder import MatchFolder
    from rallysdk.video_export.clips import write_playable
    from rallysdk.video_export.cutting import locate

    timeline = MatchFolder(folder).read()
    served: ServedVideo = ()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            if playable:
                with progress_bar("Copying the rallies") as progress:
                    copy = Output(Path(scratch, "rallies.mp4"), "a playable copy")
                    served = write_playable(timeline, copy, video=video, progress=progress) or ()
            else:
                served = locate(timeline.about.source, video)
        except VideoError as error:
            if video or playable:
                raise
            typer.echo(f"Warning: {error} Without it, the tracking plays alone.", err=True)
        server, address = review_server(folder, served, port)
        typer.echo(f"Review: {address}\nEach correction is saved at once. Press Ctrl+C to stop.")
        typer.echo("Then run `rally report` or `rally batch` again, to bring earlier reports up to date.")
        if open_page:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()
