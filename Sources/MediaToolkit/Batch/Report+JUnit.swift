extension Batch.Report {
    /// The report as JUnit XML, which CI services show as one test for each item.
    public var junitXML: String {
        func seconds(_ span: Duration) -> String { (span / .seconds(1)).decimalText(places: 3) }
        let totals =
            #"name="mediatool batch" tests="\#(outcomes.count)" failures="\#(failedCount)" errors="0" "#
            + #"skipped="\#(skippedCount)" time="\#(seconds(outcomes.reduce(.zero) { $0 + $1.elapsed }))""#
        var xml = #"<?xml version="1.0" encoding="UTF-8"?>\#n<testsuites>\#n<testsuite \#(totals)>\#n"#
        for outcome in outcomes {
            xml += #"  <testcase classname="mediatool.batch" name="\#(outcome.id.xmlEscaped)" "#
            xml += #"file="\#(outcome.source.xmlEscaped)" time="\#(seconds(outcome.elapsed))">"#
            if let error = outcome.error {
                let message = error.advice.commandLine.xmlEscaped
                xml += #"<failure type="\#(error.code.rawValue)" message="\#(message)">\#(message)</failure>"#
            } else if outcome.isSkipped {
                xml += #"<skipped message="up to date"/>"#
            }
            xml += "</testcase>\n"
        }
        return xml + "</testsuite>\n</testsuites>\n"
    }
}

extension String {
    /// XML has no way to write most control characters, so those become question marks.
    fileprivate var xmlEscaped: String {
        printable.unicodeScalars.map { scalar in
            switch scalar {
            case "&", "<", ">", "\"": "&#\(scalar.value);"
            case "\u{FFFE}", "\u{FFFF}": "?"
            default: String(scalar)
            }
        }.joined()
    }
}
