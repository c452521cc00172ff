package config

import (
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/domain"
)

func TestNamesOfSecrets(t *testing.T) {
	const secrets = `password PASSWORD user_pass pass passwd pwd password_hash passwordHash PasswordHash passwordhash
		hashed_password encrypted_password password_digest password2 user_newpassword password_salt salt pw_hash
		remember_token accessToken reset_password_token token token_hash session_tokens refreshtoken api_key apiKey
		APIKey apikey api_key_encrypted client_secret secret secret_key secret_key_base private_key_pem passphrase
		two_factor_secret two_factor_recovery_codes user_activation_key secret_access_key authentication_string
		otp_secret smtp_pass password_sha256 credentials security_answer legacy_password auth_key api_key_live
		password_argon2 password_legacy passwordmd5 mfa_key two_factor_code preshared_key psk nt_hash remember_code
		forgotten_password_code database_url connection_uri redis_url totp_uri
		dsn auth_header kennwort senha contraseña mot_de_passe
		2fa_code twofactor_code secondFactorKey`
	const others = `password_changed_at token_type token_id secret_name password_hint meta_key public_key key code
		idempotency_key country_code hash commit_hash passport bypass compass boarding_pass passenger tokenizer
		secretary api_key_id token_expires name value data text email session_id monkey passes_left url
		avatar_url curl header resenha impasse test live_url token_symbol form_factor_code risk_factor_key factor_code`
	for want, names := range map[bool]string{true: secrets, false: others} {
		for name := range strings.FieldsSeq(names) {
			if NamesSecret(name) != want {
				t.Errorf("NamesSecret(%q) = %v", name, !want)
			}
		}
	}
}

func TestMaskRules(t *testing.T) {
	policy, err := ParsePolicy(`{
		"masked_columns": {"App": ["Users.*", "*.email", "keys.api_key"]},
		"unmasked_columns": {"app": ["users.id", "keys.*", "jobs.token"]}
	}`, "app")
	if err != nil {
		t.Fatal(err)
	}
	for column, want := range map[string]domain.Mask{
		"users.name": domain.Personal, "users.ID": domain.Unmasked, "users.password": domain.Secret,
		"orders.Email": domain.Personal, "keys.api_key": domain.Personal, "keys.secret": domain.Unmasked,
		"jobs.token": domain.Unmasked, "JOBS.token": domain.Secret, "orders.total": domain.Unmasked,
		"authtoken_token.key": domain.Secret, "api_keys.value": domain.Secret, "user_recovery.hash": domain.Secret,
		"api_keys.name": domain.Unmasked, "cache.key": domain.Unmasked, "commits.hash": domain.Unmasked,
		"sessions.id": domain.Secret, "Sessions.payload": domain.Secret, "django_session.session_data": domain.Secret,
		"chat_sessions.id": domain.Unmasked, "sessions.user_agent": domain.Unmasked, "api_keys.id": domain.Unmasked,
		"sessions.key": domain.Unmasked, "token_types.value": domain.Unmasked,
		"emission_factor.key": domain.Unmasked, "two_factor.key": domain.Secret,
	} {
		table, name, _ := strings.Cut(column, ".")
		if got := policy.MaskOf(domain.Name{Database: "app", Name: table}, name, true); got != want {
			t.Errorf("the mask of %s is %d, want %d", column, got, want)
		}
	}
	if policy.MaskOf(domain.Name{Database: "app", Name: "orders"}, "token", false) != domain.Unmasked {
		t.Error("a number is masked for its name")
	}
}

func TestDeniedTables(t *testing.T) {
	policy, err := ParsePolicy(`{
		"allowed_tables": {"app": ["wp_*"]}, "denied_tables": {"app": ["WP_user*"], "b": ["x"]}
	}`, "app", "b")
	if err != nil {
		t.Fatal(err)
	}
	if !policy.CanRead("app", "wp_posts") || policy.CanRead("app", "wp_users") || policy.AllowsEveryTable("b") {
		t.Error("denied_tables must hide what it matches, and only that")
	}
	if err := policy.CheckWrite("app", "wp_usermeta"); err == nil || !strings.Contains(err.Error(), "denied_tables") {
		t.Errorf("CheckWrite = %v", err)
	}
}

func TestSlipsThatWouldHideNothing(t *testing.T) {
	for setting, reason := range map[string]string{
		`"allowed_tables": {"app": ["*", "!wp_users"]}`:  "denied_tables",
		`"allowed_tables": {"app": ["*", "-wp_users"]}`:  "denied_tables",
		`"allowed_tables": {"app": ["[!x]*"]}`:           "[^",
		`"denied_tables": {"app": ["^wp_users$"]}`:       "regular expression",
		`"denied_tables": {"app": ["users|orders"]}`:     "regular expression",
		`"denied_tables": {"app": ["'users'"]}`:          "quotes",
		`"denied_tables": ["users"]`:                     "must be an object",
		`"masked_columns": {"app": ["email"]}`:           "table.column",
		`"masked_columns": {"app": ["app.users.email"]}`: "table.column",
		`"masked_columns": {"app": ["users. email"]}`:    "space",
		`"masked_columns": {"app": ["users.%mail"]}`:     "%",
		`"unmasked_columns": {"*": ["users.token"]}`:     "one database",
	} {
		if _, err := ParsePolicy("{"+setting+"}", "app"); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want an error with %q", setting, err, reason)
		}
	}
}
