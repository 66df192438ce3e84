package rows

import "testing"

func TestDecimalMarks(t *testing.T) {
	const asks = "^line 2, column a: the mark in .* ‹decimal›"
	checkLoads(t, []loadCase{
		{about: "a comma", text: "a;b\n1,5;x\n", types: "DOUBLE, VARCHAR", rows: []string{"1.5|x"}},
		{about: "points between thousands", text: "a;b\n1.234,5;x\n", types: "DOUBLE, VARCHAR", rows: []string{"1234.5|x"}},
		{about: "commas between thousands", text: "a,b\n\"1,234.5\",x\n", types: "DOUBLE, VARCHAR", rows: []string{"1234.5|x"}},
		{about: "a typesetter's marks", text: "a,b\n−1’234\u00a0567,x\n", types: "BIGINT, VARCHAR", rows: []string{"-1234567|x"}},
		{about: "a point, where commas part the fields", text: "a,b\n1.234,x\n", rows: []string{"1.234|x"}},
		{about: "a point that could be either", text: "a;b\n1.234;x\n", refusal: asks},
		{about: "a comma that could be either", text: "a,b\n\"1,234\",x\n", refusal: asks},
		{about: "another column settles it", text: "a;b\n1.234;0,5\n", types: "BIGINT, DOUBLE", rows: []string{"1234|0.5"}},
		{about: "a later row settles it", text: "a;b\n1.234;x\n0.5;y\n", rows: []string{"1.234|x", "0.5|y"}},
		{about: "the option settles it", text: "a;b\n1.234;x\n", options: Options{Decimal: ","}, rows: []string{"1234|x"}},
		{about: "an address", text: "a,b\n10.100.200.250,1.5\n", types: "VARCHAR, DOUBLE", rows: []string{"10.100.200.250|1.5"}},
		{about: "groups that are not thousands", columns: "a INT, b DOUBLE", text: "a,b\n1'23,1.5\n", refusal: "^line 2, column a: .* not a number with '.' as its decimal mark"},
	})
}

func TestLocalDates(t *testing.T) {
	checkLoads(t, []loadCase{
		{about: "the day first", text: "d\n03/04/2026\n25/12/2026\n", types: "DATE", rows: []string{"2026-04-03", "2026-12-25"}},
		{about: "the month first", text: "d\n03/04/2026\n12/25/2026\n", types: "DATE", rows: []string{"2026-03-04", "2026-12-25"}},
		{about: "another column settles it", text: "d,e\n3.4.2026,25.12.2026\n", rows: []string{"2026-04-03|2026-12-25"}},
		{about: "the option settles it", text: "d\n03/04/2026\n", options: Options{DateOrder: "mdy"}, rows: []string{"2026-03-04"}},
		{about: "it makes no difference", text: "d\n03/03/2026\n", rows: []string{"2026-03-03"}},
		{about: "nothing settles it", text: "d\n03/04/2026\n", refusal: "^line 2, column d: .*‹date_order›"},
		{about: "both orders", text: "d\n25/12/2026\n12/25/2026\n", refusal: "^column d has the day first on line 2 .* the month first on line 3"},
		{about: "the year first", text: "d\n2026/3/4\n", rows: []string{"2026-03-04"}},
		{about: "months by name", text: "d;n\n4-Mar-2026;1\nMarch 5, 2026;2\n", types: "DATE, BIGINT", rows: []string{"2026-03-04|1", "2026-03-05|2"}},
		{about: "twelve hours", text: "t\n12/25/2026 12:05 AM\n12/25/2026 12:05 pm\n", types: "TIMESTAMP", rows: []string{"2026-12-25 00:05:00", "2026-12-25 12:05:00"}},
	})
}

func TestZonesAndEpochs(t *testing.T) {
	const table = "t TIMESTAMPTZ"
	berlin := Options{TimeZone: "Europe/Berlin"}
	checkLoads(t, []loadCase{
		{about: "no zone", columns: table, text: "t\n2026-01-02 12:00\n", refusal: "^line 2, column t: .*no offset from UTC.*‹time_zone›"},
		{
			about: "winter, summer, and an offset of its own", columns: table, options: berlin, text: "t\n2026-01-02 12:00\n2026-07-02\n2026-07-02 12:00Z\n",
			rows: []string{"2026-01-02 11:00:00+00", "2026-07-01 22:00:00+00", "2026-07-02 12:00:00+00"},
		},
		{about: "a time that the clocks skipped", columns: table, options: berlin, text: "t\n2026-03-29 02:30\n", refusal: "twice or never"},
		{about: "a time that they repeated", columns: table, options: berlin, text: "t\n2026-10-25 02:30\n", refusal: "twice or never"},

		{about: "a bare number", columns: table, text: "t\n86400\n", refusal: "^line 2, column t: .*bare number.*‹epoch›"},
		{about: "seconds", columns: table, options: Options{Epoch: "s"}, text: "t\n86400.5\n", rows: []string{"1970-01-02 00:00:00.5+00"}},
		{about: "milliseconds", columns: table, options: Options{Epoch: "ms"}, text: "t\n-1000\n", rows: []string{"1969-12-31 23:59:59+00"}},
		{about: "too fine", columns: table, options: Options{Epoch: "ns"}, text: "t\n1\n", refusal: "it would be rounded"},
		{about: "too late", columns: table, options: Options{Epoch: "s"}, text: "t\n1700000000000\n", refusal: "out of range"},
	})
}
