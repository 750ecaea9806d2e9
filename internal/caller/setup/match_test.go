package setup

import (
	"regexp"
	"strings"
	"testing"
)

// In both tables, ⏎ stands for a line break.
const dangerous = `
git push --force
git push -f origin main
git push origin main --force-with-lease
git push -uf origin topic
git push origin +main
git push origin :old-branch
git push --delete origin v1.0
git -C /srv/app push --force
git add . && git commit -m "it's done" && git push -f
git push \⏎  --force origin main
git reset --hard HEAD~3
git clean -fdx
git clean -d -f
rm -rf build
rm -r docs
rm -fR /var/data
rm -f -r x
rm x --recursive
/bin/rm -rf x
\rm -rf x
sudo rm -rf /var/lib/app
sudo -u postgres rm -rf /var/lib/postgresql
cd /tmp;rm -rf x
cd /srv⏎rm -rf cache
(rm -rf x)
echo $(rm -rf x)
test -d x && { rm -rf x; }
for d in a b; do rm -rf "$d"; done
ls | xargs -I {} rm -rf {}
find . -name '*.bak' -delete
find . -type d -exec rm -rf {} +
bash -lc "rm -rf x"
bash -lc rm -rf x
ssh prod 'rm -rf /srv/app'
ssh -p 22 prod sudo rm -rf /srv/app
kubectl exec db -- rm -rf /data
Remove-Item build -Recurse -Force
terraform apply -auto-approve
terraform destroy
terraform -chdir=infra apply plan
AWS_PROFILE=prod TF_VAR_note="a b" terraform apply
timeout 600 tofu destroy
pulumi destroy --yes
npx cdk destroy
kubectl delete pod web-1
kubectl -n prod --context=eu delete deployment web
helm uninstall web
aws s3 rm s3://bucket/ --recursive
aws --profile prod s3 rb s3://bucket
psql -c "DROP TABLE users"
psql "$DATABASE_URL" -c 'drop database prod'
mysql -e "alter table t drop column c"
sqlite3 app.db <<EOF⏎DROP TABLE users;⏎EOF
echo "DROP SCHEMA app CASCADE" | psql
docker compose exec db psql -c "TRUNCATE orders"
DROP TABLE users
dropdb prod
npm publish
npm publish --access public
pnpm -r publish
yarn npm publish
npm unpublish left-pad@1.0.0
cargo publish
python -m twine upload dist/*
gem push app-1.0.gem
docker push registry.example.com/app:1.0
gh release create v1.0
gh repo delete acme/app --yes
`

const everyday = `
ls -la
git status
git push
git push origin main
git push -u origin feature/fix-force-flag
git push --follow-tags
git push --dry-run
git push origin main:main
git push origin main && rm -f out.txt
git push origin main⏎tail -f log
git fetch --force
git pull --rebase
git reset HEAD~1
git reset --soft HEAD~1
git clean -n
git clean -ndx
git rm -r --cached dist
git commit -m "Stop using rm -rf in the build"
git commit -m "docs: when to git push --force"
git commit -m "Drop table support from the renderer"
git log --grep="npm publish"
rm notes.txt
rm -f old-report.txt
rm -f a.txt; grep -r todo .
rm a.txt && cp -r src dst
rmdir empty
docker run --rm -it alpine
docker rm -f web
docker build -t app .
npm rm left-pad -r
grep -rn "DROP TABLE" migrations/
grep -r "rm -rf" scripts
rg "kubectl delete" docs
echo "never run terraform destroy"
find . -name '*.go' -exec grep -l delete {} +
terraform plan -out plan
terraform plan -destroy
terraform init -upgrade
terraform fmt -recursive
kubectl get pods
kubectl apply -f deploy.yaml
kubectl logs -n prod delete-worker-1
kubectl auth can-i delete pods
helm list
aws s3 ls s3://bucket --recursive
psql -c "SELECT * FROM dropped_calls"
sqlite3 app.db .tables
cat migrations/0002_drop_table.sql
npm install
npm test
npm run publish-docs
npm view app publishConfig
cargo build --release
go test ./...
gh release list
gh pr create --fill
chmod -R u+w build
make clean
`

func TestTheDefaultMatchCatchesWhatCannotBeUndoneAndNothingElse(t *testing.T) {
	match := regexp.MustCompile(DefaultMatch)
	for table, want := range map[string]bool{dangerous: true, everyday: false} {
		for line := range strings.SplitSeq(strings.TrimSpace(table), "\n") {
			if command := strings.ReplaceAll(line, "⏎", "\n"); match.MatchString(command) != want {
				t.Errorf("%q: matched is %t", command, !want)
			}
		}
	}
}
