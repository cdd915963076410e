"""The matrix of forms in which one scene must look the same."""

from fractions import Fraction

from support.filming import Form

_NO_B = {"bf": "0"}
_OPEN_GOP = {"x264-params": "open-gop=1:b-adapt=0"}
_WRAP = 2**33 / 90000  # seconds after which MPEG timestamps start again

FORMS = {
    # Containers
    "mp4": Form(),
    "mp4-fragmented": Form(container_options={"movflags": "frag_keyframe+empty_moov"}),
    "mp4-index-first": Form(container_options={"movflags": "faststart"}),
    "mov": Form("mov"),
    "mkv": Form("mkv"),
    "flv": Form("flv"),
    "avi": Form("avi", options=_NO_B),
    "avi-b-frames": Form("avi"),
    "ts": Form("ts"),
    "ps": Form("mpg", container="vob"),
    "raw-h264": Form("h264"),
    "raw-h265": Form("h265", "libx265", container="hevc"),
    "dav": Form("dav", options=_NO_B),
    "dav-hevc": Form("dav", "libx265", options=_NO_B),
    "hxvs": Form("264", options=_NO_B, container="hxvs"),
    "hxvs-hevc": Form("265", "libx265", container="hxvs"),
    "jpeg-folder": Form("images-jpg"),
    "png-folder": Form("images-png"),
    # Codecs
    "hevc": Form(codec="libx265"),
    "hevc-ts": Form("ts", "libx265"),
    "mjpeg": Form("avi", "mjpeg", "yuvj420p"),
    "vp9": Form("webm", "libvpx-vp9"),
    "av1": Form("mkv", "libsvtav1"),
    "mpeg4-b-frames": Form("avi", "mpeg4", options={"bf": "2"}),
    "mpeg2-ps": Form("mpg", "mpeg2video", fps=30, options={"bf": "2"}),
    "open-gop": Form(options=_OPEN_GOP),
    "open-gop-raw": Form("h264", options=_OPEN_GOP),
    "one-key-frame": Form(options={"g": "9999"}),
    # Pixels
    "10-bit": Form(pixel_format="yuv420p10le"),
    "grey": Form("mkv", "ffv1", "gray"),
    "full-range": Form("webm", "libvpx-vp9", options={"color_range": "pc"}),
    "rgb": Form("mov", "qtrle", "rgb24"),
    "interlaced": Form("ts", size=(640, 360), interlaced=True),
    "odd-size": Form(pixel_format="yuv444p", size=(321, 181)),
    "720p": Form(size=(1280, 720), options={"preset": "superfast"}),
    "720p-mjpeg": Form("avi", "mjpeg", "yuvj422p", (1280, 720)),
    # Geometry
    "turned-90": Form(turn=90),
    "turned-180": Form("mov", turn=180),
    "turned-270": Form(turn=270),
    "mirrored": Form(mirror=True),
    "mirrored-and-turned": Form(turn=90, mirror=True),
    "wide-pixels": Form(size=(240, 180), pixel_aspect=Fraction(4, 3)),
    "wide-pixels-turned": Form(size=(320, 90), pixel_aspect=Fraction(2), turn=90),
    "size-change": Form("ts", clock_start=1, second_half=Form("ts", size=(480, 270), clock_start=1)),
    # Other tracks
    "sound-first": Form(first_tracks=("sound",)),
    "sound-first-avi": Form("avi", options=_NO_B, first_tracks=("sound",)),
    "data-first": Form("ts", first_tracks=("data", "sound")),
    "cover-first": Form("mkv", first_tracks=("cover",)),
    # Time
    "30-fps": Form(fps=30),
    "variable-rate": Form("mkv", fps=30, drop=frozenset({1, 2, 4, 5, 7, 8, 10, 11, 13, 14, 22})),
    "wrong-header-rate": Form("mkv", header_fps=100),
    "late-start": Form("mkv", clock_start=5000),
    "late-start-ts": Form("ts", clock_start=5000),
    "wrap": Form("ts", clock_start=_WRAP - 5),
    "jump-forward": Form("ts", second_half=Form("ts", clock_start=3600)),
    "jump-back": Form("ts", clock_start=3600, second_half=Form("ts")),
}
