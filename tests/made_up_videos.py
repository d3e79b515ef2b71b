"""Small videos in the forms that cameras write."""

from fractions import Fraction

import av
import cv2
import numpy as np

from rallysdk.video.frame import Frame, colour_matrix


def write_video(
    path, pictures, *, times_s=None, codec="libx264", pixels="yuv420p", rotation=0, aspect=None, options=None
):
    """`pictures` are RGB as stored; a player turns them by `rotation` degrees anticlockwise."""
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, 30, {"crf": "16", "preset": "ultrafast"} if codec == "libx264" else {})
        stream.pix_fmt, stream.time_base = pixels, Fraction(1, 60_000)
        stream.codec_context.time_base = stream.time_base
        if rotation:
            stream.set_display_rotation(rotation)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        for index, picture in enumerate(pictures):
            if not index:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round((times_s[index] if times_s else index / 30) * 60_000), stream.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def marked(width=160, height=96):
    """Dark blue, with a red block at the top left."""
    picture = np.full((height, width, 3), (20, 30, 120), np.uint8)
    picture[: height // 4, : width // 4] = (220, 40, 30)
    return picture


def as_frame(rgb, index=0, time_s=0.0):
    luma, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    chroma = tuple(cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in (blue, red))
    return Frame(index, time_s, luma, chroma, colour_matrix(0.299, 0.114, full_range=True))
