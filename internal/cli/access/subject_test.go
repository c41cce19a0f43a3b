package access

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestAnIdentityIsReachedThroughItsImpliedSubjects(t *testing.T) {
	const signedIn = "Group/system:authenticated "
	const accounts = signedIn + "Group/system:serviceaccounts Group/system:serviceaccounts:shop"
	const deployer = accounts + " ServiceAccount/shop/ci User/system:serviceaccount:shop:ci"
	for _, test := range []struct {
		who  identity
		want string
	}{
		{identity{user: "ana"}, signedIn + "User/ana"},
		{identity{user: "ana", groups: []string{"devs"}}, "Group/devs " + signedIn + "User/ana"},
		{identity{user: "system:anonymous"}, "Group/system:unauthenticated User/system:anonymous"},
		{identity{groups: []string{"system:unauthenticated"}}, "Group/system:unauthenticated"},
		{identity{groups: []string{"system:serviceaccounts:shop"}}, accounts},
		{identity{serviceAccount: "ci"}, deployer},
		{identity{serviceAccount: "shop:ci"}, deployer},
		{identity{serviceAccount: "shop/ci"}, deployer},
		{identity{serviceAccount: "system:serviceaccount:shop:ci"}, deployer},
		{identity{user: "system:serviceaccount:shop:ci"}, deployer},
		{identity{serviceAccount: "shop:"}, ""},
		{identity{serviceAccount: "a:b:c"}, ""},
	} {
		subjects, err := test.who.subjects("shop")
		if got := strings.Join(sets.List(subjects), " "); got != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%+v: %q, %v; want %q", test.who, got, err, test.want)
		}
	}
}
