# shellcheck shell=bash
# Installs and builds what the programs of examples/ need. Source it after setup.sh.

# need_version NAME LEAST COMMAND...: stops unless the command prints a version of LEAST or later.
# Distributions package older ones, so the languages are not installed here.
need_version() {
    local need="the examples need $1 $2 or later" output
    have "$3" || die "$need, but $3 is not on the PATH"
    output=$("${@:3}") || die "$need, but '${*:3}' failed"
    # A version follows a space or a letter, unlike the numbers in Maven's colour codes.
    [[ $output =~ [\ a-z]([0-9]+(\.[0-9]+)*) ]] || die "$need, but '${*:3}' printed no version"
    printf '%s\n' "$2" "${BASH_REMATCH[1]}" | sort --version-sort --check=quiet ||
        die "$need, but $(command -v "$3") is ${BASH_REMATCH[1]}"
}

# need_python NAME FILE...: an environment in .tools/NAME with the packages that the files list.
need_python() {
    need_version Python "$(<.python-version)" python3 --version
    # The comment among the pins has an environment from another Python replaced.
    need_venv "$1" "$(echo "# $(python3 --version)" && grep --no-filename == "${@:2}")"
}

# need_node_packages [--omit=dev]: leaves examples/node alone if it has these packages already.
need_node_packages() {
    need_version Node.js 26 node --version
    npm ls --prefix examples/node "$@" &>/dev/null && return
    say "installing the packages of examples/node/package.json into examples/node/node_modules"
    npm ci --loglevel=error --prefix examples/node "$@" >&2
}

# Maven compiles with the JDK in JAVA_HOME if that is set, and the tests run the java on the PATH.
need_java() {
    need_version JDK 25 "${JAVA_HOME:+$JAVA_HOME/bin/}javac" --version
    need_version Java 25 java --version
    need_version Maven 3.10 mvn --batch-mode --version
}

need_go() {
    need_version Go 1.27 go version
}

# The first calls from Go and Java, the Kafka consumer, and a broker for it.
need_client_examples() {
    need_go
    need_java
    say "building examples/go and examples/java"
    (cd examples/go && go build -buildvcs=false -o ../../.tools/go/first-calls)
    mvn --batch-mode --quiet --file examples/java test-compile >&2
}

# Debian's core packages of MariaDB start no service.
need_recipe_tools() {
    PATH+=:/usr/sbin:/usr/libexec
    have mariadbd || install_missing MariaDB mariadb-server-core mariadb-server mariadb
    have mariadb || install_missing "MariaDB's client" mariadb-client-core mariadb mariadb-clients
    need_python python examples/python/requirements.txt
    need_node_packages --omit=dev
}

# Builds the Spring Boot service, and installs the browser that tests its page.
need_spring() {
    need_java
    have chromium || have chromium-browser || install_missing Chromium chromium chromium chromium
    have chromedriver || install_missing ChromeDriver chromium-driver chromedriver chromium
    mvn --batch-mode --quiet --file examples/spring/pom.xml package >&2
}

# Everything that examples/tests runs.
need_examples() {
    need_recipe_tools
    need_spring
    need_client_examples
}
