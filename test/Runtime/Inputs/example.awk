# Prints the nth example of a page: with part=code its source, with part=text its output.
/^```$/ { inside = 0 }
inside { print }
/^```(c|cpp)$/ { inside = ++seen == n && part == "code" }
/^```text$/ { inside = seen == n && part == "text" }
