// Package dataset reads the files that an instructor brings. It needs no server, it
// streams what it reads, and it opens no file outside the dataset's folder.
//
// Every load takes the same four steps.
//
//  1. Open. The files travel and are stored as one tar archive (pack.go, unpack.go).
//     Archives and compressed files among them give way to what they hold (containers.go),
//     under the same path rules (folder.go) and one size limit (budget.go).
//  2. Recognize. Each file gets a Format (format.go) and a place in the order (list.go).
//     What is passed over must not look like data (leftover.go).
//  3. Read. Each format has a reader: Source.Script for scripts, Source.Tables and
//     Source.Collections for CSV, JSON and spreadsheets, Source.Restore for the archives of
//     pg_dump (pgdump.go), and Source.Dumped for the files of mongodump (mongodump.go).
//  4. Load. A dialect sends what the readers give to its server, and Source.Finish
//     checks that nothing was lost.
//
// A stored dataset is read by the version of these steps that first read it; see Readers.
//
// # Folders and archives
//
// A folder with no files to load, and only one subfolder or file that looks like data, stands for that one. Other
// subfolders are not loaded unless you name them. Hidden files, paperwork such as README and LICENSE, and litter such
// as __MACOSX and Thumbs.db are ignored.
//
// A load that would pass over data fails, and names the file. A file looks like data if it has the extension of a
// Format or one such as .dat or .xml, if it is an archive, or if its text reads as rows, statements or JSON. Name
// it to load it, or name only the files that you want; the message lists what there is to choose from. Anything else
// that was passed over is listed in the summary.
//
// A load that makes nothing fails too. It must leave a table, a collection or a key, or run a CREATE statement. The
// download of an empty sandbox loads with a note.
//
// A script takes along the files that it names with source, \i, \ir, .read, .import, \copy or LOAD DATA [LOCAL]
// INFILE, and those are not loaded a second time. A name is looked up beside the including script, then beside the
// first script, then at the top of the dataset. It is refused, and written to the audit log, if it is absolute, holds
// .., or is hidden. A link that leads out of the folder, or to a hidden file, is never followed, and fails the load if
// it stands for data.
//
// An archive is refused if it holds a link, an absolute path or a path with .., or if it needs a password. A file that
// is both in an archive and beside it is loaded once.
//
// # pg_dump and mongodump
//
// PostgreSQL's own pg_restore turns an archive into a script, which then loads like any other. It never connects to a
// server. An unpacked tar loads too, and so does its restore.sql with the data files beside it. Tablespaces are
// ignored. An error gives its line in the output of pg_restore --no-tablespaces --file=-.
//
// The gate needs a pg_restore as new as the pg_dump that made the archive, and sqlgate doctor says if there is none at
// all. It uses SQLGATE_PG_RESTORE_BIN if that is set. Otherwise it tries those beside postgres, on the PATH and in
// /usr/lib/postgresql/*/bin. The tar and directory forms can come from PostgreSQL 9.0 to 18.
//
// What mongodump saves is a folder or an --archive.
// It loads with or without --gzip. Collections keep their options, indexes and validators, and
// views are kept too. A document loads even if its validator would refuse it. A .bson file that you name takes its
// metadata along.
//
// Users, roles and the oplog are left out. A time series is refused, because mongodump saves its inner form. It has to
// be saved with mongoexport.
//
// # Encodings
//
// A file's encoding is given by its byte-order mark, or else by the option. Otherwise it is UTF-8 if the whole file is
// valid as that, because a converted dump often keeps its old declaration. Only then does a script's own declaration
// count.
//
// The output of mariadb-dump and mysqldump may hold BLOBs as raw bytes. Such a dump needs the option if it is in sjis,
// cp932, gbk or big5, and then cannot have BLOBs.
//
// # Tables
//
// Each file is read once to choose its columns' types, and again to load it, so memory does not grow with its size. A
// file fills the table of its name if an earlier script has made one. Two CSV or JSON files of one name fill one
// table, with a note.
//
// The delimiter may be a comma, semicolon, tab or bar. For any other, give --delimiter, or start the file with a line
// such as sep=^. Lines may end in LF, CRLF or CR.
//
// Title rows, a row that only groups the headings, empty rows, empty columns at either side and repeats of the header
// are skipped. A short row is filled with NULLs, and a long one is an error.
//
// A first row that starts with a number or date, or holds a decimal or a long text of many lines, is taken for data.
//
// Months may be named in English, German, French, Spanish, Italian, Portuguese or Dutch.
//
// A column with nine digits or more in every cell, such as 601 123 456, suggests a code and stays text unless
// --decimal-mark is given. So does 1.250 in a file with semicolons or decimal commas, where it has two readings.
//
// A flag only chooses among the readings that a column allows. A column that contradicts it gets its own one reading,
// with a note.
//
// Codes stay text: 01234, +4112, 555-123-4567, and numbers of seven digits or more under a heading such as phone. So
// do 15%, 3:45 and March 2024, and a column that mixes two currencies or has a stray word among its numbers.
//
// An empty cell is NULL, but "" in a text column is the empty string. In a column that is not text, NA, N/A, #N/A,
// NULL, NaN, \N and errors such as #DIV/0! are NULL too. In a text column they stay, since NA is also Namibia; use
// --null NA.
//
// These headings are renamed, with a note:
//
//   - Longer than 63 bytes (all) becomes its first 63 bytes.
//   - The same as an earlier one, in any case (all) becomes name_2.
//   - xmin, xmax, cmin, cmax, ctid, tableoid (PostgreSQL) becomes xmin_.
//   - DB_ROW_ID, DB_TRX_ID, DB_ROLL_PTR, FTS_DOC_ID (MariaDB) becomes DB_ROW_ID_.
//   - Sepal.Length, $price (MongoDB) becomes Sepal_Length, _price.
//
// Each sheet of an .xlsx or .xlsm file becomes a table named after it. If the only table comes from a sheet with a
// default name such as Sheet1, it is named after the file. A name that another sheet or file has gets _2. Hidden
// sheets and empty ones are left out, with a note. Hidden rows and columns are loaded.
//
// A sheet's cells are read by what they hold:
//
//   - A number, an amount or a percentage: An integer or a decimal; a double if the column needs more than 15 digits.
//     25% is 0.25.
//   - A number with a format such as 00000: Text with its leading zeros.
//   - A date or time, counted from 1900 or 1904: A date, a timestamp or a time, to the millisecond. A column with
//     spans such as 36:00:00 is text.
//   - TRUE or FALSE: A boolean.
//   - A formula: The result that was saved with it. Without one, NULL and a note.
//   - An error such as #DIV/0!: NULL and a note.
//   - Text: Text. It is read as in CSV if it spells dates or booleans, or stands among numbers.
//   - Merged cells: The value in their first column, repeated in each row that has other values.
//   - Q1 merged above Jan and Feb in the header: The columns Q1 Jan and Q1 Feb.
//
// On the SQL engines each top-level JSON field becomes a column. Arrays and objects are kept as JSON, $oid becomes text,
// $numberLong and its kin become numbers, and $date becomes a timestamp in UTC. A string stays text unless the whole
// column is dates or timestamps, which are read as in CSV. A field that mixes numbers and strings becomes text, and
// the summary says so.
//
// # Limits
//
// Reading stops as soon as it passes a limit:
//
//   - A dataset's files as they are sent, and again once they are unpacked: max_upload, 256 MB by default; 10,000
//     files.
//   - The names of the paths given; for more, give their folder: 8 KiB.
//   - Nesting of folders and archives, or of includes: 16.
//   - Includes in one load: 10,000.
//   - One BSON document: 16 MiB.
//   - The metadata of a collection: 1 MiB.
//   - The window of a Zstandard file, which only --long and --ultra raise this far: 32 MiB.
//   - The memory of pg_restore, on Linux: 1 GiB.
//   - One row or JSON document: 16 MiB.
//   - Columns: 1,000.
//   - Sheets or collections in one file: 200.
//   - Nesting of JSON: 100.
//   - A workbook's styles, or its list of sheets: 8 MiB.
//   - The text in all of a workbook's cells: 1 GiB.
//   - Ranges of merged cells in a sheet: 1,000,000.
//
// A spreadsheet counts at its unpacked size, and a pg_dump archive at the size of its script.
package dataset
