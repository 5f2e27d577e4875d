import MediaToolkit
import TestSupport

// Both modules have a `Clip`.
typealias Clip = TestSupport.Clip
typealias StoryClip = MediaToolkit.Clip
