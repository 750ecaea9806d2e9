package sql

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/executor/executortest"
)

// newShop has three customers. The first has 100 orders with two items each, and the third an invoice that pins it.
func newShop(t *testing.T) *database {
	db := newDatabase(t)
	db.exec(`CREATE TABLE customers (id serial PRIMARY KEY, name text UNIQUE, plan text NOT NULL DEFAULT 'free', seats int);
		CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers ON DELETE CASCADE ON UPDATE CASCADE);
		CREATE TABLE items (of int REFERENCES orders ON DELETE CASCADE);
		CREATE TABLE tickets (customer int REFERENCES customers ON DELETE SET NULL ON UPDATE SET NULL);
		CREATE TABLE invoices (customer int REFERENCES customers ON DELETE RESTRICT);
		INSERT INTO customers (name, seats) VALUES ('Ada', 1), ('Bo', 2), ('Cy', 3);
		INSERT INTO orders SELECT n, 1 FROM generate_series(1, 100) n;
		INSERT INTO items SELECT id FROM orders, generate_series(1, 2);
		INSERT INTO tickets VALUES (2), (2);
		INSERT INTO invoices VALUES (3)`)
	return db
}

func (db *database) tryLook(statement string, params ...any) (*action.Preview, error) {
	list := executortest.Must(json.Marshal(append([]any{}, params...)))
	return db.executor(Settings{Statement: statement, Params: list}).Look(db.t.Context(), executortest.CallWith(`{}`))
}

func (db *database) look(statement string, params ...any) *action.Preview {
	db.t.Helper()
	preview, err := db.tryLook(statement, params...)
	if err != nil {
		db.t.Fatalf("%s: %v", statement, err)
	}
	return preview
}

// expectLook checks the sentence, and lines that the preview must hold.
func (db *database) expectLook(statement, effect string, lines ...string) {
	db.t.Helper()
	preview, err := db.tryLook(statement)
	if err != nil {
		db.t.Errorf("%s: %v", statement, err)
	} else if preview.Effect != effect || !strings.Contains(preview.Text, strings.Join(lines, "\n")+"\n") {
		db.t.Errorf("%s:\n%s\n%s\nwant %s\n%s", statement, preview.Effect, preview.Text, effect, strings.Join(lines, "\n"))
	}
}

func (db *database) expectNoLook(statement, why string) {
	db.t.Helper()
	if preview, err := db.tryLook(statement); !executor.Is[*executor.NoPreviewError](err) || !strings.Contains(err.Error(), why) {
		db.t.Errorf("%s: got %+v, %v; want no preview, since %s", statement, preview, err, why)
	}
}

// asRole makes later looks use a role that has only what the grants give it. They name it as %s.
func (db *database) asRole(grants string) {
	role := "role_" + strings.ToLower(rand.Text()) // roles outlive the test's database
	db.exec("CREATE ROLE " + role + ";" + strings.ReplaceAll(grants, "%s", role))
	db.url += "&role=" + role
}

func TestLookShowsTheRowsOfADeleteAndItsCascades(t *testing.T) {
	db := newShop(t)
	db.expectLook("DELETE FROM customers WHERE id = 1", "Deletes 1 row of customers, and by cascade 200 of items and 100 of orders",
		`-id: 1, name: "Ada", plan: "free", seats: 1`, "@@ By cascade @@", "Deletes 200 rows of items", "Deletes 100 rows of orders")
	db.expectLook("DELETE FROM customers WHERE id = 2", "Deletes 1 row of customers, and by cascade updates 2 of tickets")
	db.expectLook("DELETE FROM customers", "Deletes 3 rows of customers, and by cascade 200 of items and 100 of orders, and updates 2 of tickets. "+
		"A foreign key should make it fail: referred to by 1 of invoices")
	db.expectLook("DELETE FROM customers WHERE false", "Deletes 0 rows of customers")
	db.expectLook("DELETE FROM ONLY (orders) o USING items WHERE of = o.id RETURNING abs(id) -- twice each",
		"Deletes 100 rows of orders, and by cascade 200 of items", "-id: 20, customer: 1", "… and 80 more")
	db.expectLook("WITH customers AS (SELECT 2 AS id) DELETE FROM customers AS c WHERE id NOT IN (TABLE customers) AND id < 3.",
		"Deletes 1 row of customers, and by cascade 200 of items and 100 of orders")
	db.expectLook("DELETE FROM tickets USING customers", "Deletes 2 rows of tickets", "-customer: 2", "-customer: 2")
}

func TestLookShowsAnUpdateBeforeAndAfter(t *testing.T) {
	db := newShop(t)
	db.exec(`CREATE SCHEMA "Odd one"; CREATE TABLE "Odd one"."a""B" ("Ünï" int, "from" int, tags text[], PRIMARY KEY ("from", "Ünï"));
		INSERT INTO "Odd one"."a""B" VALUES (1, 2, '{a}')`)
	const one = "Updates 1 row of customers"
	ada := []string{` id: 1, name: "Ada"`, `-plan: "free", seats: 1`, `+plan: "a, b", seats: 2`}
	for _, statement := range []string{
		"UPDATE customers SET plan = 'a, b', seats = 1.5, name = name WHERE id = 1",
		"UPDATE public.customers SET (seats, plan) = (public.customers.seats + 1, E'a,\\x20b') WHERE public.customers.id = 1",
		"UPDATE customers c SET (plan, seats) = ROW($$a, b$$, (ARRAY[1, 2])[2]) /* where */ WHERE c.seats IS NOT DISTINCT FROM 1",
		"UPDATE customers * SET (plan, seats) = (SELECT 'a, b', count(*) / 50 FROM orders WHERE customer = customers.id) WHERE id = 1",
		"UPDATE customers SET plan = 'a, b', seats = 1 + (seats IS DISTINCT FROM 7)::int FROM orders o JOIN items ON of = o.id WHERE customer = customers.id",
	} {
		db.expectLook(statement, one, ada...)
	}
	db.expectLook("UPDATE customers SET seats = DEFAULT, plan = DEFAULT WHERE id = 1", one, "-seats: 1", "+seats: NULL")
	db.expectLook("UPDATE customers SET id = id WHERE id = 1", one, "(it has these values already)")
	db.expectLook("UPDATE customers SET id = DEFAULT WHERE id = 1", one+", and by cascade 100 of orders", "-id: 1", "+id: DEFAULT")
	db.expectLook("UPDATE customers SET id = id * 10 WHERE id < 3", "Updates 2 rows of customers, and by cascade 100 of orders and 2 of tickets")
	db.expectLook(`UPDATE "Odd one"."a""B" AS t SET ÜNï = t.from, tags[2] = 'b' WHERE t.from = 2`, `Updates 1 row of "Odd one"."a""B"`,
		" from: 2", `-Ünï: 1, tags: "{a}"`, "+Ünï: 2, tags: (changed in part)")
}

func TestLookShowsTheRowsOfAnInsert(t *testing.T) {
	db := newShop(t)
	db.exec(`CREATE DOMAIN code AS text NOT NULL DEFAULT 'none';
		CREATE TABLE users (id int GENERATED ALWAYS AS IDENTITY, email text, active bool DEFAULT true, code code, visits int DEFAULT 0,
			size int GENERATED ALWAYS AS (length(email)) STORED, CONSTRAINT one_id UNIQUE NULLS NOT DISTINCT (id));
		CREATE UNIQUE INDEX ON users (lower(email)) WHERE active;
		INSERT INTO users (email, active) VALUES ('a@x', true), ('b@x', false)`)
	db.expectLook("INSERT INTO customers VALUES (DEFAULT, 'Di'), (9, NULL) RETURNING id", "Inserts 2 rows into customers",
		`+id: DEFAULT, name: "Di", plan: "free"`, `+id: 9, name: NULL, plan: "free"`)
	db.expectLook("INSERT INTO customers DEFAULT VALUES", "Inserts 1 row into customers", `+id: DEFAULT, plan: "free"`)
	db.expectLook("WITH o AS (TABLE orders) INSERT INTO tickets (SELECT customer FROM o)", "Inserts 100 rows into tickets", "+customer: 1", "… and 80 more")
	db.expectLook("INSERT INTO customers (seats, name) SELECT '7', conflict::text FROM orders JOIN (SELECT true AS conflict) c ON conflict ON CONFLICT DO NOTHING",
		"Inserts 1 row into customers", `+id: DEFAULT, name: "true", plan: "free", seats: 7`)
	db.expectLook("INSERT INTO users (id, email) OVERRIDING USER VALUE VALUES (1, 'c@x')", "Inserts 1 row into users",
		`+id: DEFAULT, email: "c@x", active: true, code: "none", visits: 0, size: 3`)
	db.expectLook(`INSERT INTO users AS u (email) VALUES ('A@x'), ('B@x') ON CONFLICT (lower(email)) WHERE active
		DO UPDATE SET visits = u.visits + 1 + excluded.visits, code = excluded.id WHERE u.visits < 5`, "Inserts 1 row into users and updates 1",
		`+id: DEFAULT, email: "B@x", active: true, code: "none", visits: 0, size: 3`, "@@ Updates 1 row of users @@",
		` id: 1, email: "a@x", active: true, size: 3`, `-code: "none", visits: 0`, "+code: (made from a default), visits: 1")
	db.expectLook("INSERT INTO users (email) VALUES ('c@x'), ('d@x') ON CONFLICT ON CONSTRAINT one_id DO NOTHING", "Inserts 2 rows into users")
}

func TestLookGivesParametersTheTypesThatTheStatementDoes(t *testing.T) {
	db := newShop(t)
	db.exec("ALTER TABLE customers ADD doc jsonb")
	s := db.executor(Settings{Statement: "{{args.sql}}", Params: []byte(`["{{args.doc}}", "{{args.ids}}", 1e1, "unused"]`), MaxRows: "1"})
	const statement = "UPDATE customers SET doc = $1, seats = $3 WHERE id = ANY ($2) RETURNING $4::text"
	preview := executortest.Must(s.Look(t.Context(), executortest.CallWith(`{"sql":`+string(exactjson.Quote(statement))+`,"doc":{"n":9007199254740993},"ids":[1,2]}`)))
	if preview.Effect != "Updates 2 rows of customers. That is over max_rows (1), so it would be rolled back" ||
		!strings.Contains(preview.Text, `+seats: 10, doc: {"n": 9007199254740993}`) {
		t.Errorf("got %s\n%s", preview.Effect, preview.Text)
	}
}

func TestLookOnlyReads(t *testing.T) {
	db := newShop(t)
	db.exec(`CREATE SEQUENCE calls;
		CREATE FUNCTION called() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''calls''); RETURN NULL; END';
		CREATE TRIGGER counted BEFORE INSERT OR UPDATE OR DELETE ON customers EXECUTE FUNCTION called();
		CREATE FUNCTION bump(int, int) RETURNS bool LANGUAGE sql AS 'SELECT nextval(''calls'') > 0';
		CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = bump);
		CREATE VIEW lucky AS SELECT id FROM customers WHERE random() < 2`)
	for statement, why := range map[string]string{
		"UPDATE customers SET seats = nextval('calls')":                                    "volatile function nextval()",
		"UPDATE customers SET name = 'x' RETURNING bump(1, 1)":                             "volatile function bump()",
		"INSERT INTO customers (name) VALUES (gen_random_uuid()), ('x')":                   "volatile function gen_random_uuid()",
		"INSERT INTO customers VALUES (1) ON CONFLICT (id) DO UPDATE SET seats = random()": "volatile function random()",
		"WITH unused AS (SELECT pg_advisory_lock(1)) DELETE FROM customers":                "volatile function pg_advisory_lock()",
		"DELETE FROM customers WHERE id === 1":                                             "reaches a volatile function",
		"DELETE FROM customers WHERE id IN (TABLE lucky)":                                  "reaches a volatile function",
		"DELETE FROM customers WHERE id IN (SELECT customer FROM orders FOR UPDATE)":       "locks rows",
		"WITH gone AS (DELETE FROM orders) DELETE FROM customers":                          "write inside WITH",
		"DELETE FROM customer":                      `relation "customer" does not exist`,
		"UPDATE customers SET seats = 1 / (id - 2)": "division by zero",
	} {
		db.expectNoLook(statement, why)
	}
	for _, statement := range []string{"CALL tidy()", "DROP TABLE items", "SELECT bump(1, 1) FOR UPDATE"} {
		if preview := db.look(statement); preview != nil {
			t.Errorf("%s: got %+v", statement, preview)
		}
	}
	db.exec("BEGIN; SELECT FROM customers, orders FOR UPDATE") // a look that locked a row would have to wait
	for _, statement := range []string{"INSERT INTO customers DEFAULT VALUES", "UPDATE customers SET id = DEFAULT, name = now()", "DELETE FROM customers"} {
		if effect := db.look(statement).Effect; !strings.HasSuffix(effect, ". Also runs trigger counted on customers") {
			t.Errorf("%s: %s", statement, effect)
		}
	}
	if db.number("SELECT count(*) FROM calls, customers_id_seq AS ids WHERE NOT calls.is_called AND ids.last_value = 3 AND to_regclass('yesonce_done') IS NULL") != 1 {
		t.Error("a look changed the database")
	}
}

func TestLookGivesUpOnALockOrASlowQuery(t *testing.T) {
	db := newShop(t)
	db.exec("BEGIN; LOCK orders")
	if _, err := db.tryLook("DELETE FROM customers"); err == nil || executor.Is[*executor.NoPreviewError](err) || !strings.Contains(err.Error(), "lock timeout") {
		t.Errorf("got %v, want an outage", err)
	}
	db.exec("ROLLBACK; DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET statement_timeout = 1000', current_database()); END $$")
	db.expectNoLook("DELETE FROM items WHERE (SELECT count(*) FROM orders a, orders b, orders c, orders d, orders e, orders f) > 0", "took too long")
}

func TestLookSeesThroughViewsAndPartitions(t *testing.T) {
	db := newShop(t)
	db.exec(`CREATE VIEW inner_view AS SELECT name, id AS number FROM customers WHERE id < 3;
		CREATE VIEW clients AS SELECT number AS client, upper(name) AS name FROM inner_view;
		CREATE VIEW names AS SELECT name FROM customers;
		CREATE VIEW live AS SELECT customers.* FROM customers, tickets;
		CREATE RULE soft AS ON DELETE TO live DO INSTEAD UPDATE customers SET plan = 'gone' WHERE id = old.id;
		CREATE TABLE events (id int PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (10);
		CREATE TABLE late PARTITION OF events DEFAULT;
		CREATE TABLE notes (event int REFERENCES events ON DELETE CASCADE);
		CREATE TABLE old_tickets () INHERITS (tickets);
		INSERT INTO events VALUES (1), (11); INSERT INTO notes VALUES (1), (11), (11); INSERT INTO old_tickets VALUES (2)`)
	db.expectLook("DELETE FROM clients WHERE name = 'ADA'", "Deletes 1 row of clients, and by cascade 200 of items and 100 of orders", `-client: 1, name: "ADA"`)
	db.expectLook("UPDATE clients SET client = 9 FROM orders WHERE customer = client", "Updates 1 row of clients, and by cascade 100 of orders")
	db.expectLook("INSERT INTO inner_view (name) VALUES ('Di')", "Inserts 1 row into inner_view", `+name: "Di"`)
	db.expectLook("DELETE FROM names WHERE name = 'Ada'", "Deletes 1 row of names, and by cascade an unknown number of orders and an unknown number of items, "+
		"and updates an unknown number of tickets")
	db.expectNoLook("DELETE FROM names USING orders", "shows no key")
	db.expectLook("DELETE FROM live WHERE id = 1", "Deletes 3 rows of live. Also runs rule soft on live")
	db.expectLook("DELETE FROM events USING notes", "Deletes 2 rows of events, and by cascade 3 of notes")
	db.expectLook("DELETE FROM late", "Deletes 1 row of late, and by cascade 2 of notes")
	db.expectLook("DELETE FROM tickets", "Deletes 3 rows of tickets")
	db.expectLook("DELETE FROM ONLY tickets", "Deletes 2 rows of tickets")
	db.expectLook("DELETE FROM customers WHERE id = 2", "Deletes 1 row of customers, and by cascade updates 2 of tickets")
}

func TestLookSaysWhatItsRoleCannotCount(t *testing.T) {
	db := newShop(t)
	db.asRole(`GRANT SELECT, UPDATE, DELETE ON customers, tickets, invoices TO %s; GRANT SELECT (id), UPDATE ON accounts TO %s;
		ALTER TABLE tickets ADD open bool; UPDATE tickets SET open = ctid = '(0,1)';
		ALTER TABLE tickets ENABLE ROW LEVEL SECURITY; CREATE POLICY open ON tickets USING (open);
		ALTER TABLE customers ENABLE ROW LEVEL SECURITY; CREATE POLICY everyone ON customers FOR SELECT USING (true);
		CREATE POLICY with_tickets ON customers FOR DELETE TO %s USING (EXISTS (SELECT FROM tickets WHERE customer = customers.id));
		ALTER TABLE invoices ENABLE ROW LEVEL SECURITY; CREATE POLICY blind ON invoices FOR DELETE USING (true);
		CREATE SCHEMA private; CREATE TABLE private.t AS SELECT 1 AS n; CREATE VIEW front AS TABLE private.t; GRANT ALL ON front TO %s`)
	db.expectLook("WITH tickets AS (SELECT 0 AS customer) DELETE FROM customers",
		"Deletes 1 row of customers, and by cascade an unknown number of orders and an unknown number of items, and updates at least 1 of tickets")
	db.expectLook("UPDATE customers SET seats = 0", "Updates 0 rows of customers")
	db.expectLook("DELETE FROM tickets", "Deletes 1 row of tickets")
	db.expectLook("DELETE FROM invoices", "Deletes an unknown number of rows of invoices")
	db.expectLook("UPDATE accounts SET cents = 5 WHERE id = 1", "Updates 1 row of accounts", " id: 1", "+cents: 5")
	db.expectLook("DELETE FROM front", "Deletes 1 row of front. Cascades and triggers beneath this view are unknown")
}

func TestLookMasksCredentialsAndCutsLongValues(t *testing.T) {
	db := newDatabase(t)
	token := "ghp_" + strings.Repeat("aB3x9Kq2Z", 4)
	db.exec(`CREATE TABLE logins (id int PRIMARY KEY, password_hash text, "apiKey" text, has_password bool, note text, doc json);
		INSERT INTO logins VALUES (1, 'two words', NULL, true, repeat('é', 100) || ' ` + token + ` ' || repeat('x', 3000000), E'{"a":\n1}'),
			(2, NULL, 'k', false, E'one\n+two', NULL)`)
	preview := db.look("DELETE FROM logins")
	for _, part := range []string{
		`-id: 1, password_hash: [masked], apiKey: NULL, has_password: true, note: "éé`, `é [masked] xx`, `x…" (3,000,142 characters), doc: {"a":`,
		"1}\n" + `-id: 2, password_hash: NULL, apiKey: [masked], has_password: false, note: "one\n+two", doc: NULL`,
	} {
		if !strings.Contains(preview.Text, part) {
			t.Errorf("%s is not in %s", part, preview.Text)
		}
	}
	if strings.Count(preview.Text, "\n") != 3 || len(preview.Cuts) != 1 || !strings.HasPrefix(preview.Text[preview.Cuts[0]:], "…") {
		t.Errorf("cuts at %v of %s", preview.Cuts, preview.Text)
	}
}

func TestLookMasksTheColumnsThatHiddenValuesFill(t *testing.T) {
	db := newShop(t)
	for statement, want := range map[string]string{
		"UPDATE customers SET plan = reverse($1), seats = $2 WHERE id = 1":                                               "-plan: [masked], seats: 1\n+plan: [masked], seats: 7",
		"UPDATE customers SET plan = p FROM upper($1) p WHERE id < $2":                                                   "-plan: [masked]\n+plan: [masked]",
		"UPDATE customers SET seats = $2 WHERE name <> $1":                                                               "-seats: 1\n+seats: 7",
		"INSERT INTO customers (id, name, seats) VALUES (1, $1, $2) ON CONFLICT (id) DO UPDATE SET plan = excluded.name": " id: 1, name: [masked], seats: 1\n-plan: [masked]\n+plan: [masked]",
		"INSERT INTO customers VALUES ($2, 'Di', $1)":                                                                    `+id: 7, name: "Di", plan: [masked]`,
	} {
		for _, param := range []string{"{{args.pin}}", "${PIN}"} {
			call := executor.Call{Args: []byte(`{"pin":"x12"}`), WriteOnly: []string{"/pin"}}
			preview, err := db.executor(Settings{Statement: statement, Params: []byte(`["` + param + `", 7]`)}).Look(t.Context(), call)
			if err != nil || !strings.Contains(preview.Text, want) {
				t.Errorf("%s with %s: got %+v, %v", statement, param, preview, err)
			}
		}
	}
}

func TestYesHoldsForTheSameRowsOrATenthMore(t *testing.T) {
	db := newShop(t)
	const (
		few     = "UPDATE customers SET plan = 'team' WHERE seats < 3"
		many    = "UPDATE orders SET customer = 2"
		cascade = "DELETE FROM customers WHERE id = 1"
		upsert  = "INSERT INTO customers (name) VALUES ('Di') ON CONFLICT (name) DO UPDATE SET seats = 0"
		copied  = "INSERT INTO tickets SELECT id FROM customers WHERE seats = 1"
		twenty  = "UPDATE orders SET customer = 2 WHERE id <= 20"
		orders  = "INSERT INTO orders SELECT n, 1 FROM generate_series(101, %d) n"
	)
	for _, c := range []struct {
		statement, meanwhile, undo string
		holds                      bool
	}{
		{few, "UPDATE customers SET plan = 'big', name = name || '!'", "", true},
		{few, "UPDATE customers SET seats = 4 - seats", "UPDATE customers SET seats = id", false},
		{few, "UPDATE customers SET seats = 9 WHERE id = 1", "UPDATE customers SET seats = id", false},
		{copied, "UPDATE customers SET seats = 4 - seats", "UPDATE customers SET seats = id", false},
		{twenty, "INSERT INTO orders VALUES (0, 1)", "DELETE FROM orders WHERE id = 0", false},
		{many, fmt.Sprintf(orders, 110), "DELETE FROM orders WHERE id > 100", true},
		{many, fmt.Sprintf(orders, 111), "DELETE FROM orders WHERE id > 100", false},
		{cascade, fmt.Sprintf(orders, 110), "DELETE FROM orders WHERE id > 100", true},
		{cascade, fmt.Sprintf(orders, 111), "DELETE FROM orders WHERE id > 100", false},
		{cascade, "INSERT INTO tickets VALUES (1)", "", false},
		{cascade, "DELETE FROM items", "", true},
		{many, "DELETE FROM orders WHERE id > 5", "", true},
		{upsert, "INSERT INTO customers (name) VALUES ('Di')", "", false},
		{"INSERT INTO accounts VALUES (extract(microseconds FROM now()))", "", "", true},
	} {
		accepted := db.look(c.statement)
		db.exec(c.meanwhile)
		today := db.look(c.statement)
		if holds := accepted.Compared == today.Compared || new(Executor).Tolerates(accepted.Basis, today.Basis); holds != c.holds {
			t.Errorf("%s, then %s: the yes holds: %t", c.statement, c.meanwhile, holds)
		}
		db.exec(c.undo)
	}
}

func TestLookNamesEveryTableThatAStatementCanChange(t *testing.T) {
	db := newShop(t)
	names := func(tables string) (all []string) {
		for table := range strings.FieldsSeq(tables) {
			all = append(all, "${DB} "+table)
		}
		return all
	}
	if got := db.look("DELETE FROM customers WHERE false").Tables; !slices.Equal(got, names("public.customers public.items public.orders public.tickets")) {
		t.Errorf("got %q", got)
	}
	for statement, tables := range map[string]string{
		"UPDATE ONLY Orders SET id = (SELECT 1 FROM items FOR UPDATE)":       "public.orders",
		`WITH gone AS (DELETE FROM old."T") INSERT INTO public.t VALUES (1)`: "old.T public.t",
		"CREATE UNLOGGED TABLE IF NOT EXISTS t (a int, b int)":               "public.t",
		"ALTER TABLE t ADD a int, ADD b int":                                 "public.t",
		"DROP TABLE IF EXISTS a, b CASCADE":                                  "public.a public.b",
		"TRUNCATE a":                                                         "public.a",
		"CALL tidy()":                                                        "",
	} {
		if got := db.executor(Settings{Statement: statement}).ChangedTables(executortest.CallWith(`{}`)); !slices.Equal(got, names(tables)) {
			t.Errorf("%s: got %q", statement, got)
		}
	}
}

func TestMaxRowsCountsCascadesThatNobodyAccepted(t *testing.T) {
	db := newShop(t)
	db.exec(`CREATE TABLE history (at timestamptz);
		CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN INSERT INTO history VALUES (now()); UPDATE customers SET seats = 0 WHERE id = old.customer; RETURN NULL; END';
		CREATE TRIGGER tally AFTER UPDATE ON orders FOR EACH ROW WHEN (old.customer = new.customer) EXECUTE FUNCTION tally();
		CREATE VIEW clients AS SELECT id AS client FROM customers`)
	const first, second = "DELETE FROM customers WHERE id = 1", "DELETE FROM customers WHERE id = 2"
	for i, c := range []struct {
		Settings
		accepted, refusal string
	}{
		{Settings{Statement: first, MaxRows: "1"}, "", "with its cascades it would change 301 rows, and max_rows is 1"},
		{Settings{Statement: first, MaxRows: "1"}, db.look("DELETE FROM customers WHERE id = 3").Basis, "301 rows"},
		{Settings{Statement: second, MaxRows: "2"}, "", "3 rows"},
		{Settings{Statement: "UPDATE customers SET id = 9 WHERE id = 1", MaxRows: "100"}, "", "101 rows"},
		{Settings{Statement: "UPDATE clients SET client = 9 WHERE client = 1", MaxRows: "100"}, "", "101 rows"},
		{Settings{Statement: "INSERT INTO customers VALUES (1), (8) ON CONFLICT (id) DO UPDATE SET id = 9", MaxRows: "100"}, "", "102 rows"},
		{Settings{Statement: first, MaxCascadeRows: "299"}, db.look(first).Basis, "300 rows, and max_cascade_rows is 299"},
		{Settings{Statement: "DELETE FROM customers WHERE id < 3", MaxRows: "1"}, db.look("DELETE FROM customers").Basis, "2 rows, and max_rows is 1"},
		{Settings{Statement: "UPDATE orders SET customer = 1 WHERE id = 1", MaxRows: "1"}, "", ""}, // a trigger's rows are no cascade
		{Settings{Statement: second, MaxRows: "1", MaxCascadeRows: "2"}, "", ""},
		{Settings{Statement: first, MaxRows: "1"}, db.look(first).Basis, ""},
	} {
		verdict := action.SendNotApplied
		if c.refusal == "" {
			verdict = action.SendSucceeded
		}
		call := executor.Call{ActionID: fmt.Sprint("act_", i), AcceptedBasis: c.accepted}
		executortest.ExpectVerdict(t, db.executor(c.Settings).Send(t.Context(), call), verdict, c.refusal)
	}
	if db.number("SELECT count(*) FROM customers") != 1 {
		t.Error("the two deletes that were within their limits did not both run")
	}
}

func TestWriteThatOutgrowsItsAcceptedEffectIsRolledBack(t *testing.T) {
	db := newShop(t)
	const twoFaced = "UPDATE accounts SET cents = 1 WHERE id = 1 OR current_setting('transaction_read_only') = 'off'"
	call := executor.Call{ActionID: "act_1", AcceptedBasis: db.look(twoFaced).Basis}
	executortest.ExpectVerdict(t, db.send(twoFaced, call), action.SendNotApplied, "more rows than the effect that was accepted")
	db.expectCents(0)
	call.AcceptedBasis = db.look("DELETE FROM orders").Basis
	db.exec("INSERT INTO orders SELECT generate_series(101, 111)")
	executortest.ExpectVerdict(t, db.send("DELETE FROM orders", call), action.SendNotApplied, "more rows")
	db.exec("DELETE FROM orders WHERE id = 111")
	executortest.ExpectVerdict(t, db.send("DELETE FROM orders", call), action.SendSucceeded, "")
}

func BenchmarkLook(b *testing.B) {
	db := openDatabase(b)
	db.exec(`CREATE TABLE events (id int PRIMARY KEY, account int REFERENCES accounts ON DELETE CASCADE, note text);
		INSERT INTO events SELECT n, 1 + (n > 100)::int + (n > 100100)::int, 'note' FROM generate_series(1, 2000000) n;
		CREATE INDEX ON events (account); ANALYZE`)
	for _, c := range [][2]string{
		{"one row", "UPDATE events SET note = 'x' WHERE id = 1"}, {"2000000 rows", "UPDATE events SET note = 'x'"},
		{"cascade of 100", "DELETE FROM accounts WHERE id = 1"}, {"cascade of 100000", "DELETE FROM accounts WHERE id = 2"},
		{"cascade of 1900000", "DELETE FROM accounts WHERE id = 3"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
				executortest.Must(db.executor(Settings{Statement: c[1]}).Look(ctx, executortest.CallWith(`{}`)))
				cancel()
			}
		})
	}
}
