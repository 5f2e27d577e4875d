// The cache, times, sizes, images and errors are part of this library's API, so one import brings them all.
@_exported import MediaBytes
@_exported import MediaPrimitives
