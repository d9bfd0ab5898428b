package layout

import (
	"strings"

	"github.com/efgit/efgit/format/index"
)

// A Role is what a file is to a publication.
type Role int

// The roles.
const (
	RoleNone Role = iota // another tool's file
	RoleIndex
	RoleBody
	RoleLedger
	RoleWithdrawn
	RoleManifest
	RoleSummary
	RoleComparison
	RolePage // index.html, which may be an app's instead
	RolePageAsset
)

var rolesByName = map[string]Role{
	index.FileName: RoleIndex,
	LedgerName:     RoleLedger,
	WithdrawnName:  RoleWithdrawn,
	SummaryName:    RoleSummary,
	ComparisonName: RoleComparison,
	PageName:       RolePage,
}

// RoleOf returns a file's role, and the preview that it belongs to.
func (l Layout) RoleOf(file string) (role Role, preview string) {
	rest, ours := Under(l.Home, file)
	if !ours {
		return RoleNone, ""
	}
	if inPreviews, ok := Under(PreviewsDir, rest); ok {
		preview, rest, _ = strings.Cut(inPreviews, "/")
	}
	if role, ok := rolesByName[rest]; ok {
		return role, preview
	}
	if _, ok := Under(PageDir, rest); ok {
		return RolePageAsset, preview
	}
	if _, ok := Under(index.ManifestsDir, rest); ok {
		return RoleManifest, preview
	}
	_, _, hasBodyName := index.ParseName(rest)
	_, isSharded := Under(BodiesDir, rest)
	isFlat := !strings.Contains(rest, "/")
	if hasBodyName && (isSharded || isFlat) {
		return RoleBody, preview
	}
	return RoleNone, preview
}
