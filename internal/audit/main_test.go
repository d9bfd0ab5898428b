package audit_test

import (
	"testing"

	"github.com/efgit/efgit/internal/testkit/world"
)

func TestMain(m *testing.M) { world.Main(m) }
