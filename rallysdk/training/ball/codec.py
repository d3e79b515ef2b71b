"""Real compression artefacts."""

import av
import cv2
import numpy as np

from rallysdk.arrays import Picture


def recompress(crops: Picture, quantiser: int) -> Picture:
    """Pass (3 frames, height, width, RGB) through H.264, as if from the middle of a video.

    There the background has long been coded well and only what moves is coarse, so a finely coded picture of the
    background goes first.
    """
    first, middle, last = (cv2.cvtColor(crop, cv2.COLOR_RGB2YUV_I420) for crop in crops)
    background = cv2.max(cv2.min(first, middle), cv2.min(cv2.max(first, middle), last))
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    encoder.height, encoder.width, encoder.pix_fmt = crops.shape[1], crops.shape[2], "yuv420p"
    encoder.thread_count = decoder.thread_count = 1
    tools = "ipratio=2.5:bframes=0:scenecut=0:cabac=0:weightp=0:merange=24"
    encoder.options = {"preset": "veryfast", "qp": str(quantiser), "x264-params": tools}
    packets = []
    for index, planes in enumerate((background, first, middle, last)):
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts = index
        packets += encoder.encode(frame)
    frames = [frame for packet in (*packets, *encoder.encode(None), None) for frame in decoder.decode(packet)]
    return np.stack([cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420) for frame in frames[1:]])
