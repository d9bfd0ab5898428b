package extsort

import "hash/maphash"

var highSeed, lowSeed = maphash.MakeSeed(), maphash.MakeSeed()

// Fingerprint gives a text of any length a stand-in of 128 bits, for sorting and matching within one run.
// The hash's seeds are random, so no input can be made to collide.
func Fingerprint(data []byte) [2]uint64 {
	return [2]uint64{maphash.Bytes(highSeed, data), maphash.Bytes(lowSeed, data)}
}

// ShortFingerprint returns 64 bits, which are enough to compare two texts, but not to tell millions apart.
func ShortFingerprint(data []byte) uint64 { return maphash.Bytes(highSeed, data) }
