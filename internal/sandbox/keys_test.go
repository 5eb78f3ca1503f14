package sandbox

import "testing"

// Learners, servers and registries hold these values, so no release may change them.
// They were computed apart from this package, as HMAC-SHA-256 of the NUL-joined parts.
func TestDerivationsNeverChange(t *testing.T) {
	const name = "sgabcdefgh234567ab"
	key := make(Key, 32)
	for i := range key {
		key[i] = byte(i)
	}
	for _, c := range []struct{ what, got, want string }{
		{"admin token", key.AdminToken(), "sgt_325931302036856456d47e684951adfe"},
		{"server password", key.ServerPassword("postgres"), "9780290d5f30e995a3c5d4dc0150718e"},
		{"account password", key.AccountPassword(name), "3d39fd63b0aa41477c880d6bfe96ea73"},
		{"password", key.password(name, 0), name + "-2acd3df0f644146f0d45cad65616181c"},
		{"rotated password", key.password(name, 12), name + "-1735ef5964226e21125caf0e8de4ca20"},
		{"token", key.token(name, 0), "sgt_" + name + "_08a374bed85c7aacbaeff6bacc8ed0b1"},
		{"rotated token", key.token(name, 12), "sgt_" + name + "_a09a441e7580e7c89fb3a0fd74abcf97"},
		{"staff token", key.StaffToken("stabcdefgh234567ab", 3), "sgt_stabcdefgh234567ab_c93aedc59db4157cd5446c2b8e3daf46"},
		{"tutor token", key.TutorToken("ttabcdefgh234567ab", "sgt_own"), "sgt_ttabcdefgh234567ab_aa9581ea548ab621e9a66ddde442b0d1"},
		{"fingerprint", key.fingerprint(), "5ab8c392c2c54035a048aa6596dd415f"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %s, want %s", c.what, c.got, c.want)
		}
	}
}
