package format_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/efgit/efgit/format"
)

func ExampleRefuse() {
	refusal := format.Refuse("older-cut", "cut %d is below %d", 90, 100).Suggest("Let the indexer catch up.")
	err := fmt.Errorf("publishing: %w", refusal)
	fmt.Println(format.Reason(err))
	fmt.Println(err)
	// Output:
	// older-cut
	// publishing: older-cut: cut 90 is below 100
}

func TestCapTakesExactlyItsLimit(t *testing.T) {
	for size, reason := range map[int]string{4: "", 5: "", 6: format.TooLarge, 600: format.TooLarge} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
			data, err := io.ReadAll(format.Cap(wrap(strings.NewReader(strings.Repeat("x", size))), 5, "it", "--flag"))
			if format.Reason(err) != reason || len(data) != min(size, 5) {
				t.Errorf("%d bytes under a limit of 5: read %d, error %v", size, len(data), err)
			}
		}
	}
}

func TestHashDigits(t *testing.T) {
	digits := strings.Repeat("0f", 32)
	for text, want := range map[string]bool{
		"sha256:" + digits:                  true,
		digits:                              false,
		"sha256:" + strings.ToUpper(digits): false,
		"sha256:" + digits[1:]:              false,
		"sha256:" + digits[:30] + "/." + digits[32:]: false,
	} {
		if _, ok := format.HashDigits(text); ok != want {
			t.Errorf("HashDigits(%q) = %v", text, ok)
		}
	}
}
