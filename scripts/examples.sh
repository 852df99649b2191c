# shellcheck shell=bash
# Installs and builds what the programs of examples/ need. Source it after setup.sh.

# need_python NAME FILE...: an environment in .tools/NAME with the packages that the files list.
need_python() {
    need_venv "$1" "$(grep --no-filename == "${@:2}")"
    ".tools/$1/bin/python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        die "the recipes need Python 3.11 or later as python3"
}

# need_node_packages [--omit=dev]: leaves examples/node alone if it has these packages already.
need_node_packages() {
    have npm || install_missing Node.js npm npm npm
    npm ls --prefix examples/node "$@" &>/dev/null && return
    say "installing the packages of examples/node/package.json into examples/node/node_modules"
    npm ci --loglevel=error --prefix examples/node "$@" >&2
}

need_java() {
    have javac || install_missing "a JDK" default-jdk-headless java-devel jdk-openjdk
    have mvn || install_missing Maven maven maven maven
    [[ $(javac -version 2>&1) =~ javac\ ([0-9]+) && ${BASH_REMATCH[1]} -ge 17 ]] ||
        die "the Java examples need a JDK of version 17 or later as javac"
}

# examples/go names a go-redis that builds with Go 1.19, which is Debian 12's.
need_go() {
    have go || install_missing Go golang-go golang go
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
