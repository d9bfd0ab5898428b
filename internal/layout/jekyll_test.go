package layout

import "testing"

func TestHiddenByJekyll(t *testing.T) {
	for prefix, want := range map[string]bool{
		"_state": true, "a/_b": true, ".state": true, "#1": true, "old~/state": true, "vendor/state": true, "node_modules": true,
		"": false, "state": false, "my_state": false, "v1.2": false, "vendors": false, "a/vendor": false,
	} {
		if got := HiddenByJekyll(prefix); got != want {
			t.Errorf("HiddenByJekyll(%q) = %v", prefix, got)
		}
	}
}
