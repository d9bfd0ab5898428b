// Package fingerprint gives a text of any length a stand-in of 128 bits, for sorting and matching within one run.
// The hash's seeds are random, so no input can be made to collide.
package fingerprint

import "hash/maphash"

var highSeed, lowSeed = maphash.MakeSeed(), maphash.MakeSeed()

// Of returns data's fingerprint.
func Of(data []byte) [2]uint64 {
	return [2]uint64{maphash.Bytes(highSeed, data), maphash.Bytes(lowSeed, data)}
}

// Short returns 64 bits, which are enough to compare two texts, but not to tell millions apart.
func Short(data []byte) uint64 { return maphash.Bytes(highSeed, data) }
