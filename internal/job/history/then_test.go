package history_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/testkit/world"
)

func TestStandingIsTheIndexAsItWas(t *testing.T) {
	w := world.New(t)
	start := w.Now
	w.Publish(1, 100)
	w.Publish(2, 110)
	w.Preview("pr-1", 3, 120)
	w.Publish(1, 200)
	w.Now = w.Now.Add(time.Hour)
	w.RemovePreview("pr-1")
	w.Foreign(world.Checkout.Deploy)
	for hour, want := range []string{"[]", "[100]", "[110 100]", "[120 110 100]", "[200 120 110]", "[200 110]", "[]"} {
		var cuts []int64
		q := history.Query{At: start.Add(time.Duration(hour) * time.Hour), Previews: true}
		for _, r := range world.Must(q.Run(w.Context(), w.Tip())).Records {
			cuts = append(cuts, r.Cut)
		}
		w.Equal(fmt.Sprint("hour ", hour), cuts, want)
	}
}
